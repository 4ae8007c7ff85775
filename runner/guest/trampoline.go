//go:build linux

package guest

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"agentgate/runner/internal/wire"
)

// trampolineRole makes this program execute another. The guest starts a command
// through it when rules apply, so that the command's own exec is held and judged
// like any later one, by a process that signals and keys can reach.
const trampolineRole = "__exec"

func trampoline(program string, args []string) int {
	signal.Ignore(syscall.SIGURG) // the runtime would interrupt a held exec with it, again and again
	err := syscall.Exec(program, args, os.Environ())
	if errors.Is(err, syscall.EPERM) {
		return wire.ExitDenied // the gate has said why
	}
	fmt.Fprintf(os.Stderr, "agentgate: %v\n", cannotRun(args[0], err))
	return wire.ExitFailed
}
