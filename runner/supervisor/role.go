package supervisor

import (
	"agentgate/runner"
	"agentgate/runner/internal/bwrap"
)

// Play is the supervisor or one of its helper processes, if the program's
// arguments ask for that, and then returns the exit code.
func Play(args []string) (code int, played bool) {
	switch {
	case len(args) == 2 && args[0] == runner.SupervisorRole:
		return runHome(runner.Home(args[1])), true
	case len(args) > 0 && args[0] == bwrap.HelperRole:
		return bwrap.Helper(args[1:]), true
	}
	return 0, false
}
