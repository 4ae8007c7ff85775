package probe

import (
	"encoding/json"
	"fmt"
	"io"

	"agentgate/runner/internal/sandbox"
)

// Main plays a round, and returns an exit code.
func Main(args []string, stdin io.Reader, stdout io.Writer) int {
	report := func(lock sandbox.Lock, try func() (bool, string)) {
		held, seen := try()
		_ = json.NewEncoder(stdout).Encode(Finding{lock, held, seen}) // one that is missing has failed
	}
	switch {
	case len(args) == 1 && args[0] == Idle:
	case len(args) == 3 && args[0] == Locks:
		tryLocks(Bait{Address: args[1], File: args[2]}, stdin, report)
	case len(args) > 0 && args[0] == Limits:
		tryLimits(args[1:], report)
	default:
		fmt.Fprintln(stdout, "this is for `agentgate doctor` to run")
		return 2
	}
	return 0
}

type reporter func(sandbox.Lock, func() (held bool, seen string))
