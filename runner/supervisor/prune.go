package supervisor

import (
	"context"
	"errors"
	"slices"

	"agentgate/store"
)

func (s *supervisor) prune(ctx context.Context, p store.Pruning) (store.PruneReport, error) {
	// A stage that is about to go would otherwise keep its task.
	for _, name := range s.stageNames() {
		if id := store.TaskID(0); id.UnmarshalText([]byte(name)) == nil && !p.DryRun {
			report(s.tidy(id))
		}
	}
	pruned, err := s.journal.Prune(ctx, s.operator, p, s.needs)
	return pruned, errors.Join(err, s.changeGrants(ctx, nil))
}

// needs says why a task must stay, where the journal alone cannot tell.
func (s *supervisor) needs(t store.Task, last uint64) store.Text {
	if first, ok := s.shipper.Unsent(); ok && first <= last {
		return "a receiver has yet to get its records; see `agentgate daemon status`"
	}
	if s.layers(t.ID.String(), nil).Exist() {
		return store.Text("it has a stage to resume from, until `agentgate rm " + t.ID.String() + "`")
	}
	s.orphans.mu.Lock()
	defer s.orphans.mu.Unlock()
	if slices.ContainsFunc(s.orphans.leases, func(o orphan) bool { return o.task == t.ID }) {
		return "it has a lease that is yet to be revoked"
	}
	return ""
}
