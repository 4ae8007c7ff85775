package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/backend"
	"agentgate/runner/internal/land"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

type checkKey struct {
	proposal store.ProposalID
	name     string
}

func (s *supervisor) check(ctx context.Context, from wire.From[runner.Part]) ([]store.CheckResult, error) {
	p, h, err := s.pendingPart(ctx, from.Request)
	if err != nil {
		return nil, err
	}
	if len(h.policy.Checks()) == 0 {
		return nil, runner.Invalid.Errorf("the policy of %s names no checks", h.ID).
			WithHint("for later tasks, add to agentgate.yaml a line such as  checks: {test: make test}")
	}
	selection, err := land.Normalize(p.Change, from.Request.Selection)
	if err != nil {
		return nil, err
	}
	defer s.countChecks(p.ID, h.policy.Checks())()
	return s.runChecks(ctx, p, h, selection, h.policy.Checks(), from.Env)
}

// checkUnasked starts the checks that run by themselves on a new change. They
// end if it is decided first.
func (s *supervisor) checkUnasked(h *history, p store.Proposal, env []string) {
	checks := slices.DeleteFunc(slices.Clone(h.policy.Checks()), func(c policy.Check) bool { return !c.Auto })
	if len(checks) == 0 || env == nil {
		return
	}
	// A manifest can hold a script, so the task would pick what runs with a network that it lacks.
	if setup := h.policy.Setup(); len(setup.Network) > 0 && touchesLockfile(setup, p.Change) {
		text := fmt.Sprintf("no check runs by itself on %s, as it changes what runs with setup.network; read it, then run `agentgate check %[1]s`", p.ID)
		report(s.journal.Append(p.Task, store.BySupervisor, store.Notice{Text: store.Text(text)}))
		return
	}
	uncount := s.countChecks(p.ID, checks)
	s.activity.spawn(func() {
		defer uncount()
		ctx, cancel := context.WithCancel(s.life)
		defer cancel()
		go func() {
			defer cancel()
			_, _ = s.decided(ctx, p.ID)
		}()
		_, err := s.runChecks(ctx, p, h, nil, checks, env)
		if code := runner.AsError(err).Code; err != nil && code != runner.Conflict {
			report(err)
		}
	})
}

// countChecks makes checks show as running until the returned function is called.
func (s *supervisor) countChecks(id store.ProposalID, checks []policy.Check) (uncount func()) {
	add := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, check := range checks {
			key := checkKey{id, check.Name}
			if s.checking[key] += n; s.checking[key] == 0 {
				delete(s.checking, key)
			}
		}
	}
	add(1)
	return func() {
		add(-1)
		s.board.repost(id)
	}
}

func (s *supervisor) runChecks(ctx context.Context, p store.Proposal, h *history, selection store.Selection, checks []policy.Check, env []string) (results []store.CheckResult, err error) {
	chosen, err := land.Chosen(ctx, s.journal, p.Change, selection)
	if err != nil {
		return nil, err
	}
	for _, check := range checks {
		setup := h.Setup
		setup.Command, setup.Dir, setup.Terminal = check.Command, h.Project, store.Size{}
		setup.Limits.Time = cmp.Or(setup.Limits.Time, time.Hour)
		result := store.CheckResult{Proposal: p.ID, Name: store.Text(check.Name), Command: check.Command, Selection: selection}
		if err := s.runCheck(ctx, h, setup, chosen, env, &result); err != nil {
			return results, explainConflict(err, p)
		}
		if err := s.journal.Append(p.Task, store.BySupervisor, result); err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// runCheck runs one check in a fresh sandbox, on today's project with the chosen
// change merged in, and fills in the result. What it writes is thrown away.
func (s *supervisor) runCheck(ctx context.Context, h *history, setup store.Setup, chosen *store.Change, env []string, result *store.CheckResult) error {
	p, err := s.planSandbox(ctx, setup, h.policy, backend.Pin(env, h.engine))
	if err != nil {
		return err
	}
	p.task = h.ID
	p.equipCheck()
	defer func() { report(p.broker.Close()) }()
	if t := s.liveTask(h.ID); t != nil {
		p.follower = &follower{task: t, narrow: func(rules *policy.Policy) (*policy.Policy, error) { return rules, nil }}
	}
	name := "check-" + strings.ToLower(rand.Text()[:8])
	defer func() { report(s.discardStage(name, p.engine)) }()
	proposed := &proposedChange{chosen, func(today *snapshot.Snapshot) (store.Landing, error) {
		tree := s.tree(h, env, 0o022)
		tree.Root = today.Dir
		return tree.Plan(ctx, chosen)
	}}
	if goOn, err := s.furnishCheck(ctx, p, proposed, result); !goOn {
		return err
	}
	today, err := s.makeStage(ctx, p, name, nil)
	if err != nil {
		return err
	}
	landing, err := proposed.land(today)
	if err != nil {
		return err
	}
	began := time.Now()
	var output tail
	masked := p.masks.Writer(&output)
	ended, err := s.trial(ctx, p, landing, masked, masked)
	masked.Close()
	if err != nil {
		return err
	}
	result.ExitCode, result.Error, result.Took = ended.ExitCode, ended.Cause, time.Since(began)
	result.Output, err = s.keep(output.bytes())
	return err
}
