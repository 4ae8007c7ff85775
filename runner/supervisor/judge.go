package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A judge holds what the verdicts on a live task's requests depend on.
type judge struct {
	mu sync.Mutex
	// rules is the task's policy, as far as it has been tightened.
	rules   *policy.Policy
	history []policy.Event
	// used holds the rules and grants whose first use is recorded.
	used map[string]bool
	// approvals are approved execs by their process, whose descendants they cover.
	approvals map[string]approvedExec
	// room is how many more bytes of launches are recorded.
	room int64
}

// rules returns the policy to judge the task's next request by.
func (t *live) rules() *policy.Policy {
	t.judge.mu.Lock()
	defer t.judge.mu.Unlock()
	return t.judge.rules.For(policy.Task{
		ID: t.id.String(), Name: t.setup.Name, Command: t.setup.Command, Project: string(t.setup.Project),
		ReadOnly: t.readOnly(), History: t.judge.history,
	})
}

func (p *plan) readOnly() []string {
	folders := []string{wire.ProgramDir}
	for _, mount := range p.box.View.Mounts {
		folders = append(folders, mount.Target)
	}
	return folders
}

// remember adds a request to the history that Rego rules see.
func (t *live) remember(judged store.Judged, decision store.ProposalState) {
	t.lookout.judged(judged, decision)
	event := policy.Event{
		Time: time.Now(), Kind: string(judged.Kind), Subject: judged.Subject,
		Verdict: policy.Verdict(judged.Verdict), Decision: string(decision),
	}
	t.judge.mu.Lock()
	defer t.judge.mu.Unlock()
	t.judge.history = withEvent(t.judge.history, event)
}

// withEvent makes room by dropping the oldest allow, so that ordinary work cannot
// push out a denial or a decision. It leaves history as it is, for those who hold it.
func withEvent(history []policy.Event, event policy.Event) []policy.Event {
	const kept = 200
	if len(history) < kept {
		return append(history, event)
	}
	history = append(slices.Clip(history), event)
	oldest := max(0, slices.IndexFunc(history[:kept], func(e policy.Event) bool { return e.Verdict == policy.Allow }))
	return slices.Delete(history, oldest, oldest+1)
}

// guestRules returns what the guest needs to watch execs under a policy, or nil
// if it is not to. Grants stay here, so that a revocation holds at once.
func (p *plan) guestRules(rules *policy.Policy) *wire.Rules {
	if !rules.GatesExec() && !rules.RecordsExec() {
		return nil
	}
	guest := &wire.Rules{Project: p.setup.Project, ReadOnly: p.readOnly()}
	if rules.GatesExec() {
		guest.Frozen = rules.Freeze()
	}
	if p.agent != nil {
		guest.Agent, guest.Program, guest.Helpers, guest.Runs = p.agent.Name, p.agent.itself, p.agent.Helpers, p.agent.Runs
	}
	return guest
}

func (s *supervisor) tighten(ctx context.Context, by store.Actor, to runner.Tightening) (store.Task, error) {
	if to.Role == "" && to.Phase == "" {
		return store.Task{}, runner.Invalid.Errorf("there is nothing to tighten %s by", to.Task).WithHint("name a role or a phase")
	}
	defer s.decisions.lock(to.Task)()
	t, err := s.requireLive(ctx, to.Task)
	if err != nil {
		return store.Task{}, err
	}
	tighter, err := t.rules().Tighten(to.Role, to.Phase)
	if err != nil {
		return store.Task{}, invalidPolicy(err)
	}
	if tighter.GatesExec() && t.start.Rules == nil {
		return store.Task{}, runner.Invalid.Errorf("%s runs with exec.record off, so no exec rule can be added to it", t.id).WithHint("agentgate stop %s", t.id)
	}
	// What happened under the old policy is recorded under it.
	t.recorder.Flush()
	t.network.traffic.flush()
	if err := s.recordTightening(ctx, by, to, tighter); err != nil {
		return store.Task{}, err
	}
	t.judge.mu.Lock()
	t.judge.rules = tighter
	clear(t.judge.approvals)
	t.judge.mu.Unlock()
	t.network.gateway.Review()
	t.followers.update()
	t.tools.reconsider()
	s.pushRules(t)
	for _, child := range s.children(t) {
		s.tightenChild(child, by, to)
	}
	s.tell(t.id, "your role or phase was tightened, so more may be denied from now on")
	return s.journal.Task(ctx, t.id.String())
}

// recordTightening also cancels the pending proposals that the tighter policy denies.
func (s *supervisor) recordTightening(ctx context.Context, by store.Actor, to runner.Tightening, tighter *policy.Policy) error {
	task, err := s.journal.Task(ctx, to.Task.String())
	if err != nil {
		return err
	}
	about := task.Policy
	about.Role, about.Phase = joinNames(about.Role, to.Role), joinNames(about.Phase, to.Phase)
	if about, err = s.storePolicy(about, tighter); err != nil {
		return err
	}
	events := []store.Event{store.Tightened{Policy: about}}
	for _, p := range s.board.pendingProposals() {
		if p.Task == task.ID && forbids(tighter, p.Request) {
			events = append(events, cancellation(p, "the task was tightened, and may no longer ask for this"))
		}
	}
	return s.journal.Append(task.ID, by, events...)
}

func joinNames(have, more string) string {
	if more == "" || slices.Contains(splitNames(have), more) {
		return have
	} else if have == "" {
		return more
	}
	return have + "+" + more
}

func forbids(rules *policy.Policy, r store.Request) bool {
	switch r.Kind {
	case store.KindTool:
		return forbidsTool(rules, r.Tool)
	case store.KindCredential:
		return false // no rule bears on it
	case store.KindTask:
		return rules.Task(r.Child.Args).Verdict == policy.Deny
	case store.KindMessage:
		return forbidsMessage(rules, r.Message)
	case store.KindCommand:
		return rules.Command(r.Command.Args).Verdict == policy.Deny
	case store.KindNetwork:
		return forbidsNetwork(rules, r.Network)
	case store.KindExec:
		return rules.Launch(string(r.Exec.Program), r.Exec.Args).Verdict == policy.Deny
	default:
		return slices.ContainsFunc(r.Files, func(f store.File) bool {
			return rules.Write(string(f.Path)).Verdict == policy.Deny || f.From != "" && rules.Write(string(f.From)).Verdict == policy.Deny
		})
	}
}

// pushRules hands the guest the task's rules, and waits for that unless the task
// is paused. A task whose guest does not take them is not left to run.
func (s *supervisor) pushRules(t *live) {
	const patience = 5 * time.Second
	taken := make(chan struct{})
	s.activity.spawn(func() {
		defer close(taken)
		t.pushing.Lock()
		defer t.pushing.Unlock()
		rules := t.guestRules(t.rules())
		if rules == nil || t.start.Rules == nil || t.unenforceable() {
			return
		}
		if t.sandbox.SetRules(t.running, *rules) != nil && t.running.Err() == nil {
			t.halt(halt{store.Stopped, exitKilled, "its guest did not take the tighter rules"})
		}
	})
	if !t.freezer.isFrozen() {
		select {
		case <-taken:
		case <-time.After(patience):
		}
	}
}
