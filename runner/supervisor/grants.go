package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// changeGrants makes a record, if there is one to make, and then reads the
// grants from the journal. No verdict is given in between.
func (s *supervisor) changeGrants(ctx context.Context, record func() error) error {
	s.granting.Lock()
	defer s.granting.Unlock()
	if record != nil {
		if err := record(); err != nil {
			return err
		}
	}
	s.grants = nil
	ctx = context.WithoutCancel(ctx)
	granted, err := s.journal.Proposals(ctx, store.ProposalQuery{Granted: true})
	if err != nil {
		return err
	}
	for _, p := range granted {
		task, err := s.journal.Task(ctx, p.Task.String())
		if err != nil {
			return err
		}
		if grant := *p.Decision.Grant; grant.Scope == store.ScopeProject || !task.Removed {
			s.grants = append(s.grants, runner.Grant{ID: p.ID, Task: p.Task, Project: task.Project, Kind: p.Kind, Grant: grant})
		}
	}
	return nil
}

func (s *supervisor) standingGrants() []runner.Grant {
	s.granting.Lock()
	defer s.granting.Unlock()
	return slices.DeleteFunc(append([]runner.Grant{}, s.grants...), func(g runner.Grant) bool {
		return !g.Expires.IsZero() && time.Now().After(g.Expires)
	})
}

// grantedRules returns the rules of the grants of one kind that hold for a task.
func (s *supervisor) grantedRules(t *live, kind store.Kind) (rules []string) {
	for _, g := range s.standingGrants() {
		if g.Kind == kind && (g.Task == t.id || g.Scope == store.ScopeProject && g.Project == t.setup.Project) {
			for _, rule := range g.Rules {
				rules = append(rules, string(rule))
			}
		}
	}
	return rules
}

func (s *supervisor) revoke(ctx context.Context, id store.ProposalID) error {
	p, err := s.journal.Proposal(ctx, id)
	if err == nil {
		err = s.changeGrants(ctx, func() error { return s.journal.Append(p.Task, s.operator, store.Revoked{Proposal: id}) })
	}
	if err == nil && p.Kind == store.KindNetwork {
		s.reviewNetworks()
	}
	if errors.Is(err, store.ErrRefused) || errors.Is(err, store.ErrNotFound) {
		return runner.NotFound.Errorf("there is no grant %s", id).WithHint("`agentgate grants` lists them")
	}
	return err
}
