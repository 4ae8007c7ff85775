package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

type approvedExec struct {
	proposal store.ProposalID
	ruling   policy.Ruling
}

// requestExec judges a program that the guest holds, and asks the operator if need be.
func (s *supervisor) requestExec(ctx context.Context, r request) (wire.Exit, error) {
	t := r.task
	if len(r.Command) == 0 {
		return wire.Exit{}, runner.Invalid.Errorf("an exec needs arguments")
	}
	ruling, err := s.judgeExec(ctx, r)
	if err != nil {
		return wire.Exit{}, err
	}
	if ruling.Verdict == policy.Allow {
		return wire.Exit{Rule: store.Text(ruling.Rule)}, s.recordFirstUse(t, r.Command, ruling)
	}
	if id, covered := t.judge.covering(r.Lineage, ruling); covered {
		return approvedBy(id), nil
	}
	return paced(ctx, r, func() (wire.Exit, error) {
		p, err := s.passCommand(ctx, r, store.KindExec, ruling, func() (store.Request, error) {
			return store.Request{Exec: &store.Exec{Program: r.Program, Args: r.Command, Dir: r.Dir}, Grants: texts(ruling.Grants())}, nil
		})
		if err != nil {
			return wire.Exit{}, err
		}
		// A grant covers the parts by itself, and only until it is revoked.
		if p.Decision.Grant == nil {
			t.judge.approve(r.Lineage, approvedExec{p.ID, ruling})
		}
		r.afterwards(func() { report(s.recordPast(t.id, store.Outcome{Proposal: p.ID})) })
		return approvedBy(p.ID), nil
	})
}

func (s *supervisor) judgeExec(ctx context.Context, r request) (policy.Ruling, error) {
	t := r.task
	if err := t.judging.enter(ctx); err != nil {
		return policy.Ruling{}, err
	}
	defer t.judging.leave()
	rules, err := t.rules().WithGrants(s.grantedRules(t, store.KindExec))
	if err != nil {
		return policy.Ruling{}, err
	}
	if r.ByAgent {
		rules = rules.ByAgent()
	}
	return rules.Launch(string(r.Program), r.Command), nil
}

func approvedBy(id store.ProposalID) wire.Exit {
	return wire.Exit{Rule: store.Text(fmt.Sprintf("the approval of %s", id))}
}

// recordFirstUse makes an allow durable if it rests on a rule that the task has
// not used before. Repeats come in the guest's batches.
func (s *supervisor) recordFirstUse(t *live, args []string, ruling policy.Ruling) error {
	judged := verdict(store.KindExec, args, "", ruling)
	t.remember(judged, "")
	j := &t.judge
	j.mu.Lock()
	defer j.mu.Unlock()
	var events []store.Event
	fresh := map[string]bool{}
	for _, part := range ruling.Parts {
		if rule := cmp.Or(part.Rule, ruling.Rule); !j.used[rule] && !fresh[rule] {
			judged.Rule, fresh[rule] = store.Text(rule), true
			events = append(events, judged)
		}
	}
	if len(events) == 0 {
		return nil
	}
	if err := s.journal.Append(t.id, store.ByPolicy, events...); err != nil {
		return err
	}
	maps.Copy(j.used, fresh)
	return nil
}

func (j *judge) approve(lineage []string, approved approvedExec) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(lineage) > 0 {
		j.approvals[lineage[0]] = approved
	}
}

// covering returns the approval of a shell string that an exec is a part of.
func (j *judge) covering(lineage []string, ruling policy.Ruling) (store.ProposalID, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, process := range lineage {
		if approved, ok := j.approvals[process]; ok && approved.ruling.Covers(ruling) {
			return approved.proposal, true
		}
	}
	return 0, false
}

func (s *supervisor) approveExec(ctx context.Context, p store.Proposal, a runner.Approval, decision store.Decision) error {
	if a.Scope == store.ScopeTask || a.Scope == store.ScopeProject {
		decision.Grant = &store.Grant{Rules: p.Grants, Scope: a.Scope}
		if a.For > 0 {
			decision.Grant.Expires = time.Now().Add(a.For).UTC()
		}
	}
	return s.changeGrants(ctx, func() error { return s.journal.Append(p.Task, s.operator, decision) })
}

// recordLaunches journals a batch of programs that started, up to the limit on output.
func (s *supervisor) recordLaunches(t *live, batch []store.Launch) {
	const overhead = 100
	record := store.Execs{Execs: batch}
	t.judge.mu.Lock()
	full := t.judge.room < 0
	for _, launch := range batch {
		t.judge.room -= int64(overhead + len(launch.Program) + len(launch.Dir) + len(launch.Rule))
		for _, arg := range launch.Args {
			t.judge.room -= int64(len(arg) + 1)
		}
	}
	record.Cut = t.judge.room < 0
	t.judge.mu.Unlock()
	if !full {
		t.record(s.journal, record)
	}
	t.lookout.launched(batch)
	t.goUse.note(batch)
}
