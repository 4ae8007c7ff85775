// Agentgate runs coding agents in locked sandboxes, and lets nothing out of one
// without a decision that is recorded. See README.md.
package main

import (
	"os"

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
	if code, played := supervisor.Play(args); played {
		return code
	}
	return tui.Main(args)
}
