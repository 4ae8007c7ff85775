// Package console is the operator's full-screen view of every task and proposal.
package console

import (
	"context"
	"os"

	"agentgate/runner"
	"agentgate/store"
)

// Options are what the console takes from its caller.
type Options struct {
	// Client is not needed for [Replay].
	Client *runner.Client
	// Settings is the folder that may hold console.yaml.
	Settings string
	Env      []string
	In, Out  *os.File
}

// Run shows the console until the operator leaves.
func Run(ctx context.Context, o Options) error { return errUnbuilt() }

// Review shows one proposal, and returns when it is decided or left.
func Review(ctx context.Context, o Options, id store.ProposalID) error { return errUnbuilt() }

// Attach joins a task. It returns the task if it ended, and nil on a detach.
func Attach(ctx context.Context, o Options, id store.TaskID) (ended *store.Task, err error) {
	return nil, errUnbuilt()
}

// Replay shows a journal's timeline: that of one task, or of all if id is zero.
func Replay(ctx context.Context, o Options, journal store.Reader, id store.TaskID) error {
	return errUnbuilt()
}

func errUnbuilt() error { return runner.Failed.Errorf("the console is not built yet") }
