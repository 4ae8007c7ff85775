package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/backend"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// run starts a task, or resumes one, and joins the caller to it.
func (s *supervisor) run(ctx context.Context, spec runner.Spec, conn *wire.Conn) error {
	if err := s.shipper.Reload(); err != nil {
		return fmt.Errorf("no task starts while its records may not be forwarded: %w", err)
	}
	ctx, input := listen(withHerald(ctx, conn), conn)
	progress := heraldOf(ctx).progress
	begin := s.create
	if spec.Resume != 0 {
		begin = s.resume
	}
	t, err := begin(ctx, spec, progress)
	if err != nil {
		return err
	}
	viewer := t.feed.Join(true)
	defer viewer.Leave()
	err = s.launch(ctx, t)
	for _, notice := range t.notices {
		_ = conn.Send(runner.Message{Notice: store.Text(notice)})
	}
	if err != nil {
		return err
	}
	defer t.closeInput()
	task, err := s.journal.Task(s.life, t.id.String())
	s.activity.spawn(func() { s.supervise(t) })
	if err == nil {
		err = conn.Send(runner.Message{Started: &task})
	}
	if err != nil || spec.Detach {
		return err
	}
	return t.join(ctx, conn, viewer, input)
}

func (s *supervisor) create(ctx context.Context, spec runner.Spec, progress func(string)) (*live, error) {
	p, err := s.planTask(ctx, spec)
	if err == nil {
		err = p.fitDisk(ctx, progress)
	}
	if err != nil {
		return nil, err
	}
	id := s.journal.NewTask()
	defer s.stages.lock(id)()
	var t *live
	if _, err = s.makeTaskStage(ctx, p, id.String(), progress); err == nil {
		t, err = s.admit(id, p, store.Created{Setup: p.setup})
	}
	if err != nil {
		report(s.discardStage(id.String(), p.engine))
		if errors.Is(err, store.ErrRefused) { // two tasks raced for one name
			return nil, cmp.Or(s.checkName(ctx, spec.Name), err)
		}
		return nil, notStarted(err)
	}
	return t, nil
}

func (s *supervisor) resume(ctx context.Context, spec runner.Spec, progress func(string)) (*live, error) {
	return s.resumeFor(ctx, spec, progress, false)
}

// resumeFor has an agent exit after its turn if batch is set, even on a terminal.
func (s *supervisor) resumeFor(ctx context.Context, spec runner.Spec, progress func(string), batch bool) (*live, error) {
	id := spec.Resume
	defer s.stages.lock(id)()
	h, err := s.history(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case h.Removed:
		return nil, removed(id)
	case h.State.Live():
		return nil, runner.Invalid.Errorf("%s is still running", id).WithHint("agentgate attach %s", id)
	}
	if s.spool(id).Filled() {
		if err := s.withCollector(ctx, h, func(stage.Stage) error { return nil }); err != nil {
			return nil, err
		}
	}
	setup := h.Setup
	if setup.Terminal = spec.Terminal; batch || spec.Terminal == (store.Size{}) {
		setup.Limits.Time = cmp.Or(setup.Limits.Time, unattendedTime)
	}
	if len(spec.Command) > 0 {
		spec.Agent, spec.Dir = setup.Agent, setup.Dir
		if setup.Agent != "" {
			s.nameAgent(&spec)
		}
		setup.Command = spec.Command
	}
	if s.layers(id.String(), nil).Exist() { // the task goes where its stage is
		spec.Env = backend.Pin(spec.Env, h.engine)
	}
	p, err := s.planSandbox(ctx, setup, h.policy, spec.Env)
	if err == nil {
		err = s.planAgent(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	o, err := s.planOpening(ctx, p, h, spec.Command, batch)
	if p.opening = &o; err != nil {
		return nil, err
	}
	events, err := s.reopenStage(ctx, p, id, progress)
	if err != nil {
		return nil, notStarted(err)
	}
	t, err := s.admit(id, p, events...)
	if err != nil {
		return nil, err
	}
	t.read.Store(true)
	if s.envs.take(id); o.saved {
		t.restore = func(ctx context.Context) error { return s.restoreState(ctx, t, o.continues) }
	}
	for _, missed := range h.missed {
		if decided, err := s.journal.Proposal(ctx, missed); err == nil && decided.State != store.Cancelled {
			t.news = append(t.news, news(decided))
		}
	}
	return t, nil
}

// reopenStage gives the plan an ended task's stage or, if that was released, a
// new one. It returns the events that say so.
func (s *supervisor) reopenStage(ctx context.Context, p *plan, id store.TaskID, progress func(string)) ([]store.Event, error) {
	if s.layers(id.String(), nil).Exist() {
		snap, err := s.snapshots.Held(id.String())
		p.box.Name, p.box.Layers = id.String(), s.layers(id.String(), snap)
		return nil, errors.Join(err, s.mark(id, unread))
	}
	origin, err := s.snapshotOptions(p.setup.Project, p.policy, p.env).Project.Origin(ctx)
	if err == nil {
		_, err = s.makeTaskStage(ctx, p, id.String(), progress)
	}
	return []store.Event{store.Refreshed{Origin: origin}}, err
}

// admit records a sandbox that is about to start. From here on the task is
// live, and only [supervisor.end] ends it.
func (s *supervisor) admit(id store.TaskID, p *plan, events ...store.Event) (*live, error) {
	p.task, p.policy = id, p.policy.WithRegistries(p.box.View.Registries...)
	skills, err := p.showSkills()
	if err == nil {
		err = s.showBelongings(p)
	}
	if err != nil {
		return nil, err
	}
	placeholders, err := s.equip(id, p)
	if err != nil {
		return nil, err
	}
	start, err := p.command(slices.Concat(skills, placeholders, []string{"AGENTGATE_TASK=" + id.String()})...)
	if err != nil {
		return nil, err
	}
	start.Rules = p.guestRules(p.policy)
	t := s.newLive(id, p, start)
	if p.agent != nil && p.agent.build != nil {
		s.caches.Hold(t.running, p.agent.build) // the task outlives the call that planned it
	}
	s.catchLogin(t)
	if err := s.place(t); err != nil {
		return nil, err
	}
	if t.network, err = s.connect(p, &t.start, t); err != nil {
		return nil, err
	}
	events = append(events, p.record(t.start))
	if !p.policy.GatesExec() {
		events = append(events, verdict(store.KindExec, t.start.Command, "", p.policy.Exec(t.start.Command[:1])))
	}
	for _, notice := range p.notices {
		events = append(events, store.Notice{Text: store.Text(notice)})
	}
	s.mu.Lock()
	closing := s.closing
	if !closing {
		s.live[id] = t
	}
	s.mu.Unlock()
	if closing {
		err = runner.NotStarted.Errorf("the supervisor is stopping").WithHint("try again in a moment")
	} else {
		err = s.journal.Append(id, cmp.Or(p.asker, s.operator), events...)
	}
	if err != nil {
		s.retire(t)
		return nil, err
	}
	return t, nil
}

// launch starts the sandbox and its command. If it cannot, the task has ended.
func (s *supervisor) launch(ctx context.Context, t *live) error {
	err := t.launch(ctx)
	if err == nil {
		s.recordShortfalls(t)
		return nil
	}
	state := store.Failed
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok {
		hint := "check the name; a program outside the usual toolchains needs its folder under `mounts` in agentgate.yaml"
		if !strings.HasPrefix(string(remote.Message), "cannot run") {
			hint = "`agentgate policy check` shows the policy's rules, and `agentgate policy explain` what they do"
		} else if words := t.setup.Command; len(words) == 1 && strings.Contains(words[0], " ") {
			hint = "all of that was taken for a program's name, as no shell is added: leave out the quotes, or put `sh -c` before them"
		} else if t.setup.Image != "" {
			hint = fmt.Sprintf("check that the image %s has it", t.setup.Image)
		}
		err = runner.NotStarted.Errorf("%s", remote.Message).WithHint("%s", hint)
	} else if ctx.Err() != nil {
		state, err = store.Stopped, runner.NotStarted.Errorf("its start was called off")
	}
	err = notStarted(err)
	s.end(t, ending{Ended: store.Ended{State: state, ExitCode: wire.ExitFailed, Cause: store.Text(err.Error())}})
	return err
}

// notStarted gives that code to an error that has no better one.
func notStarted(err error) error {
	e := runner.AsError(err)
	if e.Code == runner.Failed {
		e.Code = runner.NotStarted
	}
	return e
}

func removed(id store.TaskID) error {
	return runner.NotFound.Errorf("%s was removed", id).WithHint("`agentgate replay %s` still shows what it did", id)
}
