package guest

import (
	"os"

	"agentgate/runner/internal/depot"
	"agentgate/runner/internal/wire"
)

// Play plays the role that this process has in a container, if it has one, and
// returns its exit code.
func Play(args []string) (code int, played bool) {
	switch {
	case len(args) == 2 && args[0] == wire.GuestRole:
		return runGuest(args[1]), true
	case len(args) == 2 && args[0] == depot.Role:
		return depot.Main(args[1]), true
	case inside():
		return runAsk(args, os.Stdout, os.Stderr), true
	}
	return 0, false
}
