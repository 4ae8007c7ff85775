package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/still"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// requestChild asks for a child task, and starts it if that is allowed or approved.
func (s *supervisor) requestChild(ctx context.Context, r request) (exit wire.Exit, err error) {
	t := r.task
	wanted, err := s.freezeChild(t, r.Ask)
	if err != nil {
		return exit, err
	}
	leave, err := s.makeRoom(t)
	if err != nil {
		return exit, err
	}
	allowed, err := s.permitChild(ctx, r, wanted)
	if err != nil {
		leave(false)
		return exit, err
	}
	child, err := s.createChild(ctx, t, wanted, allowed)
	if err != nil {
		leave(false)
		return exit, errors.Join(err, s.fail(t, allowed, err))
	}
	viewer := child.feed.Join(!r.Family.Detach)
	defer viewer.Leave()
	if err := s.launch(ctx, child); err != nil {
		leave(true)
		return exit, err
	}
	s.activity.spawn(func() {
		defer leave(true)
		s.supervise(child)
	})
	child.closeInput()
	t.notify("%s started the child %s: %s", t.id, child.id, shorten(wanted.Args.String(), 200))
	if r.Family.Detach {
		_, err := fmt.Fprintln(r.conn.Writer(wire.Stdout), child.id)
		return exit, err
	}
	return r.follow(ctx, viewer)
}

func (s *supervisor) freezeChild(t *live, ask wire.Ask) (store.Child, error) {
	child := store.Child{Args: ask.Command, Dir: t.setup.Dir, Agent: ask.Family.Agent, Role: ask.Family.Role, Phase: ask.Family.Phase}
	switch {
	case len(ask.Command) == 0 || ask.Command[0] == "":
		return child, runner.Invalid.Errorf("a child needs a command")
	case slices.ContainsFunc(ask.Command, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		return child, runner.Invalid.Errorf("an argument holds a NUL byte")
	}
	if dir := filepath.Clean(string(ask.Dir)); hostfile.Within(dir, string(t.setup.Project)) {
		child.Dir = store.Text(dir)
	}
	if slices.Contains(policy.Agents(s.settingsDir(t.env)), child.Args[0]) && child.Agent == "" {
		child.Agent = child.Args[0]
	}
	if child.Agent != "" && child.Agent != t.setup.Agent {
		return child, runner.Invalid.Errorf("a child cannot be the agent %q, as this task does not hold that agent's model and key", shorten(child.Agent, 100)).
			WithHint("a child can be only the agent that its parent was started as, with `agentgate run --agent`")
	} else if child.Agent != "" && child.Args[0] != child.Agent {
		child.Args = append(store.Words{child.Agent}, child.Args...)
	}
	parent := t.rules()
	rules, err := parent.Child(child.Role, child.Phase)
	if err != nil {
		return child, invalidPolicy(err)
	}
	child.Fresh, child.Summary = rules.HidesMore(parent), texts(rules.Summary())
	return child, nil
}

// makeRoom counts one more descendant for a task and each of its ancestors, until
// leave is called.
func (s *supervisor) makeRoom(t *live) (leave func(started bool), err error) {
	refuse := func(key, format string, args ...any) {
		err = cmp.Or[error](err, runner.Failed.Errorf(format, args...).WithHint("limits.%s in the policy raises the limit", key))
	}
	if most := t.rules().Limits().Depth; int64(len(t.kin.ancestors)) >= most {
		refuse("depth", "children may nest %d deep, and this one would be deeper", most)
	}
	line := s.lineage(t)
	for _, ancestor := range line {
		limits := ancestor.rules().Limits()
		if ancestor.kin.running.Add(1) > limits.Children {
			refuse("children", "%s has %d tasks below it, running or asked for, which is its limit", ancestor.id, limits.Children)
		}
		if ancestor.kin.started.Add(1) > limits.ChildrenTotal {
			refuse("children_total", "%s has had %d tasks below it, which is its limit", ancestor.id, limits.ChildrenTotal)
		}
		if s.usedBy(ancestor).Disk > ancestor.setup.Limits.Disk {
			refuse("disk", "the stages of %s and its children have reached its disk limit", ancestor.id)
		}
	}
	leave = func(started bool) {
		for _, ancestor := range line {
			if ancestor.kin.running.Add(-1); !started {
				ancestor.kin.started.Add(-1)
			}
		}
	}
	if err != nil {
		leave(false)
	}
	return leave, err
}

// A permit is what lets a request go ahead.
type permit struct {
	rule store.Text
	// proposal is zero if the rule is policy's.
	proposal store.ProposalID
}

// outcome returns the events that close an approval.
func (p permit) outcome() []store.Event {
	if p.proposal == 0 {
		return nil
	}
	return []store.Event{store.Outcome{Proposal: p.proposal}}
}

// fail records that what was permitted could not be done.
func (s *supervisor) fail(t *live, p permit, cause error) error {
	var event store.Event = store.Outcome{Proposal: p.proposal, Error: store.Text(cause.Error())}
	if p.proposal == 0 {
		event = store.Notice{Text: store.Text("an allowed request failed: " + cause.Error())}
	}
	return s.recordPast(t.id, event)
}

// permit is [supervisor.pass] for a request that a rule may allow, whose asker it
// tells of a no.
func (s *supervisor) permit(ctx context.Context, r request, judged store.Judged, frozen store.Request) (permit, error) {
	t := r.task
	if judged.Verdict == store.Allow {
		t.remember(judged, "")
		return permit{rule: judged.Rule}, s.journal.Append(t.id, store.ByPolicy, judged)
	}
	p, err := s.pass(ctx, t, judged, func() (store.Request, error) { return frozen, nil })
	if no, ok := errors.AsType[refusal](err); ok {
		r.say(no.why)
		t.turnedDown(no)
		return permit{}, errRefused
	}
	if err == nil && p.Decision.Reason != "" {
		r.say(news(p))
	}
	return permit{approvedBy(p.ID).Rule, p.ID}, err
}

func (s *supervisor) permitChild(ctx context.Context, r request, wanted store.Child) (permit, error) {
	ruling := r.task.rules().Task(wanted.Args)
	r.Command = wanted.Args
	return s.permit(ctx, r, verdict(store.KindTask, wanted.Args, r.Reason, ruling), describe(store.Request{Child: &wanted}, store.KindTask, r.Ask, ruling))
}

// createChild is [supervisor.create] with the parent's set-up in place of a
// client's. The policy's files are not read again.
func (s *supervisor) createChild(ctx context.Context, parent *live, wanted store.Child, allowed permit) (*live, error) {
	p, err := s.planChild(ctx, parent, wanted)
	if err != nil {
		return nil, err
	}
	id := s.journal.NewTask()
	defer s.stages.lock(id)()
	var bases []store.Base
	if wanted.Fresh {
		if p.setup.Origin, err = project.At(string(p.setup.Project)).Origin(ctx); err == nil {
			_, err = s.makeTaskStage(ctx, p, id.String(), nil)
		}
	} else {
		bases, err = s.inheritStage(ctx, parent, p, id.String())
	}
	if err == nil {
		err = s.journal.Append(parent.id, store.BySupervisor, store.Spawned{Child: id, Rule: allowed.rule})
	}
	var child *live
	if events := []store.Event{store.Created{Setup: p.setup}}; err == nil {
		if len(bases) > 0 {
			events = append(events, store.Settled{Bases: bases})
		}
		child, err = s.admit(id, p, events...)
	}
	if err != nil {
		report(s.discardStage(id.String(), p.engine))
		return nil, notStarted(err)
	}
	child.read.Store(len(bases) > 0)
	if events := allowed.outcome(); events != nil {
		report(s.journal.Append(parent.id, store.BySupervisor, events...))
	}
	return child, nil
}

// planChild goes by the parent's rules as they are now, which may be tighter than
// when it asked.
func (s *supervisor) planChild(ctx context.Context, parent *live, wanted store.Child) (*plan, error) {
	task, err := s.journal.Task(ctx, parent.id.String())
	if err != nil {
		return nil, err
	}
	rules, err := parent.tightening().Child(wanted.Role, wanted.Phase)
	if err != nil {
		return nil, invalidPolicy(err)
	}
	setup := task.Setup
	setup.Name, setup.Parent, setup.Command, setup.Dir, setup.Terminal = "", parent.id, wanted.Args, wanted.Dir, store.Size{}
	setup.Agent = wanted.Agent
	setup.Policy.Role, setup.Policy.Phase = joinNames(setup.Policy.Role, wanted.Role), joinNames(setup.Policy.Phase, wanted.Phase)
	if setup.Policy, err = s.storePolicy(setup.Policy, rules); err != nil {
		return nil, err
	}
	setup.Limits = childLimits(setup.Limits, rules.Limits())
	setup.Limits.Time = cmp.Or(setup.Limits.Time, unattendedTime)
	p, err := s.planSandbox(ctx, setup, rules, parent.env)
	if err != nil {
		return nil, err
	}
	p.asker = store.ByTask
	return p, s.planAgent(ctx, p)
}

// childLimits lowers a parent's limits to those that its child's policy sets.
func childLimits(parent store.Limits, set policy.Limits) store.Limits {
	return store.Limits{
		CPUs: lower(parent.CPUs, set.CPUs), Memory: lower(parent.Memory, set.Memory), Processes: lower(parent.Processes, set.Processes),
		Disk: lower(parent.Disk, set.Disk), Time: lower(parent.Time, set.Time), Tokens: lower(parent.Tokens, set.Tokens),
	}
}

// lower returns the lower of two bounds, where zero is no bound.
func lower[T ~int64 | ~float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// inheritStage gives a plan a copy of the parent's stage, and returns the bases
// under which the parent's undecided work is staged there and is not proposed, as
// a denied part is. The caller discards the stage.
func (s *supervisor) inheritStage(ctx context.Context, parent *live, p *plan, name string) (bases []store.Base, err error) {
	snap, err := s.snapshots.Held(parent.id.String())
	if err != nil {
		return nil, err
	}
	p.box.Name, p.box.Layers = name, s.layers(name, snap)
	if err := errors.Join(s.snapshots.Hold(name, snap), p.box.Layers.Make()); err != nil {
		return nil, err
	}
	if parent.unchanged() {
		h, err := s.history(ctx, parent.id)
		if err == nil {
			p.setup.Origin = h.origin
		}
		return nil, err
	}
	box, err := p.engine.Collector(ctx, name, p.box.Project, p.box.Layers)
	if err != nil {
		return nil, err
	}
	defer func() { report(box.Remove()) }()
	err = s.withStage(ctx, parent.id, func(h *history, st stage.Stage) error {
		work, err := s.work(h, st)
		if err != nil {
			return err
		}
		undecided, err := work.Request(ctx, change.Options{Since: h.settled})
		if err != nil {
			return err
		}
		h.rebase(change.Decided(undecided.Change, nil))
		bases, p.setup.Origin = inOrder(h.bases), h.origin
		_, err = still.Take(ctx, homeless{st}, box.Stage(), snap.Dir)
		return err
	})
	return bases, err
}
