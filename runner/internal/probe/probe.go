// Package probe tries a sandbox's locks from inside it, for `agentgate doctor`.
//
// The probe is this program, so it needs no shell. It aims only at its own
// sandbox and at a [Bait] that the supervisor made. It prints one finding a line,
// so that those it has made outlive it.
package probe

import (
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
