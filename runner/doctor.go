package runner

import (
	"context"
	"slices"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Checkup asks for the backends to be tried.
type Checkup struct {
	// Backend is the only one to try. Empty means every one that has a name of its own.
	Backend string `json:"backend,omitempty"`
	Image   string `json:"image,omitempty"`
	// Env is the caller's, as in a [Spec].
	Env store.Words `json:"env"`
}

// A Diagnosis is what a [Checkup] found.
type Diagnosis struct {
	// OK is set if the first backend works, none failed a check, and there is no fault.
	OK bool `json:"ok"`
	// Faults would hinder a task on any backend.
	Faults []Fault `json:"faults"`
	// Backends begins with the one that was named, or else the one that `run` would use.
	Backends []BackendReport `json:"backends"`
}

// A Fault is something wrong with the set-up, and what to do about it.
type Fault struct {
	Message store.Text `json:"message"`
	Hint    store.Text `json:"hint"`
}

// A BackendReport has a backend's checks, or the fault that kept it from them.
type BackendReport struct {
	Name   string     `json:"name"`
	Engine store.Text `json:"engine,omitempty"`
	Fault  *Fault     `json:"fault,omitempty"`
	Checks []Finding  `json:"checks"`
}

// Failed reports whether the backend states something that did not hold.
func (r BackendReport) Failed() bool {
	return slices.ContainsFunc(r.Checks, func(f Finding) bool { return f.Result == Broken })
}

// A Finding is the result of one check.
type Finding struct {
	// Name is a lock's, or stage or pause.
	Name   string `json:"name"`
	Result Proof  `json:"result"`
	// Detail says what was seen, or why the lock is lacking.
	Detail store.Text `json:"detail"`
}

// A Proof says how a check came out.
type Proof string

// The results of a check.
const (
	Proved Proof = "proved"
	Broken Proof = "failed"
	// Lacking is for a lock that the backend says it does not have.
	Lacking Proof = "lacking"
	// Stated is for one that the backend says it has, and that only a policy's own profile could prove.
	Stated Proof = "stated"
)

// Doctor tries each lock in real sandboxes. It starts no task.
func (c *Client) Doctor(ctx context.Context, checkup Checkup) (Diagnosis, error) {
	return call[Diagnosis](ctx, c, wire.OpDoctor, checkup)
}
