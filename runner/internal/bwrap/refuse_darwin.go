package bwrap

import (
	"context"
	"fmt"
	"os"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
)

// Scheme and HelperRole are as on Linux.
const Scheme, HelperRole = "bwrap://", "__bwrap"

func refusal() error {
	return runner.NotStarted.Errorf("bubblewrap needs Linux, and this is macOS").
		WithHint("leave out --backend and AGENTGATE_BACKEND, and start a Docker engine such as Docker Desktop or Colima")
}

// A Pool on macOS refuses all use.
type Pool struct{}

// NewPool returns one.
func NewPool(string, func() (sandbox.Program, error)) *Pool { return &Pool{} }

// Locate refuses.
func Locate([]string) (string, error) { return "", refusal() }

// Connect refuses.
func (*Pool) Connect(context.Context, string) (sandbox.Engine, error) { return nil, refusal() }

// Reap has nothing to remove.
func (*Pool) Reap() {}

// Helper refuses.
func Helper([]string) int {
	fmt.Fprintln(os.Stderr, refusal())
	return 1
}
