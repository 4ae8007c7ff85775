package policy

import (
	"slices"
	"time"

	"agentgate/boundary/hostfile"
)

// A Task is what a policy may know of the task that asks. Every field is
// optional.
type Task struct {
	ID, Name string
	Command  []string
	// Project is the project's absolute path. No program in it passes for an
	// installed one, and a rule such as "./gradlew *" is relative to it.
	Project string
	// ReadOnly lists folders outside the system's own whose programs the task
	// cannot have supplied, such as toolchains under the home folder.
	ReadOnly []string
	// History lists the task's earlier requests, oldest first, for Rego rules.
	History []Event
}

// An Event is an earlier request of a task.
type Event struct {
	Time time.Time
	// Kind is "exec", "command" or "change".
	Kind string
	// Subject is a command's arguments, or the paths of a change.
	Subject []string
	Verdict Verdict
	// Decision is the state of the proposal, if the verdict was an ask.
	Decision string
}

// For returns p as it applies to a task. It is cheap, so call it again when the
// history has grown.
func (p *Policy) For(t Task) *Policy {
	q := *p
	if q.task = t; p.HasRego() {
		q.asker = askerOf(t)
	}
	return &q
}

// installed reports whether a program lies where the task cannot write.
func (t *Task) installed(program string) bool {
	holds := func(folder string) bool { return hostfile.Within(program, folder) }
	system := []string{"/bin", "/sbin", "/usr", "/lib", "/opt", "/nix/store", "/snap"}
	return !holds(t.Project) && (slices.ContainsFunc(system, holds) || slices.ContainsFunc(t.ReadOnly, holds))
}
