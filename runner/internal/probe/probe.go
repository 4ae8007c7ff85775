// Package probe tries a sandbox's locks from inside it, for `agentgate doctor`.
//
// The probe is this program, so it needs no shell. It aims only at its own
// sandbox and at a [Bait] that the supervisor made. It prints one finding a line,
// so that those it has made outlive it.
package probe

import (
	"encoding/json"
	"fmt"
	"io"

	"agentgate/runner/internal/sandbox"
)

// The rounds. Each takes a sandbox.
const (
	// Locks tries what every sandbox has, and then watches for a pause until its input ends.
	Locks = "locks"
	// Limits takes the locks to try as its arguments. If memory's holds, it is killed.
	Limits = "limits"
	// Idle does nothing. It is the exec that the gate has to see.
	Idle = "idle"
)

// The checks that are not of a lock.
const (
	Stage sandbox.Lock = "stage"
	Pause sandbox.Lock = "pause"
)

// A Finding is what one try showed.
type Finding struct {
	Lock sandbox.Lock
	Held bool
	Seen string
}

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
