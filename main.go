// Agentgate runs coding agents in locked sandboxes, and lets nothing out of one
// without a decision that is recorded. See README.md.
package main

import (
	"os"

	"agentgate/runner"
	"agentgate/runner/guest"
	"agentgate/runner/supervisor"
	"agentgate/tui"
)

func main() { os.Exit(play(os.Args[1:])) }

// play picks one of the program's roles, and returns its exit code.
func play(args []string) int {
	if code, played := guest.Play(args); played {
		return code
	}
	switch {
	case len(args) == 2 && args[0] == runner.SupervisorRole:
		return supervisor.Main(runner.Home(args[1]))
	case len(args) > 0 && args[0] == supervisor.HelperRole:
		return supervisor.Helper(args[1:])
	default:
		return tui.Main(args)
	}
}
