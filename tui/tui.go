// Package tui is agentgate as a person meets it: the command line, and the
// console with its review, task and replay screens.
//
// Both are clients of the supervisor and keep no state of their own, so any
// number may be open at once. Neither decides anything by itself: they show a
// proposal, and carry the operator's yes or no to package runner.
//
// All that comes from a task is data. Names, reasons and contents are shown
// with visible escapes, and a task's live output reaches a terminal only
// through an allow list of control sequences or an emulator.
package tui

import (
	"context"
	"os"
	"time"

	"agentgate/tui/internal/cli"
	_ "agentgate/tui/internal/quiet" // keeps Bubble Tea from querying the terminal at start
)

// Main runs the command line with args, which leave out the program's name,
// and returns the exit code.
func Main(args []string) int {
	return cli.Run(context.Background(), cli.System{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr,
		Env: os.Environ(), Getwd: os.Getwd, Now: time.Now,
	}, args)
}
