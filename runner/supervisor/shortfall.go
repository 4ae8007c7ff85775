package supervisor

import (
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// recordShortfalls corrects the record of a sandbox that, once started, has less than its backend stated.
func (s *supervisor) recordShortfalls(t *live) {
	shortfalls := t.sandbox.Warnings
	if t.sandbox.Unwatched != "" && t.box.Confinement.Has(sandbox.ExecGate) {
		shortfalls = append(shortfalls, "the programs that this task starts are not recorded: "+string(t.sandbox.Unwatched))
	}
	for _, text := range shortfalls {
		report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(text)}))
	}
	t.notices = append(t.notices, shortfalls...)
}

// unenforceable ends a task whose tighter rules its sandbox cannot enforce, and reports whether it did.
func (t *live) unenforceable() bool {
	if !t.rules().GatesExec() || t.sandbox.Unwatched == "" {
		return false
	}
	t.halt(halt{store.Stopped, exitKilled, "its tighter policy has exec rules, which its sandbox cannot enforce"})
	return true
}
