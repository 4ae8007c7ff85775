package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/still"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// mostActions bounds the copies of its stage that a task can have at one time.
const mostActions = 8

// An action is a command that is to run in a sandbox of its own, on a copy of the
// stage that is made when it is asked for.
type action struct {
	policy.Action
	task *live
	// name is that of its stage. plan is nil until there may be one.
	name string
	plan *plan
}

// requestAction asks to run an action, and runs it if that is approved.
func (s *supervisor) requestAction(ctx context.Context, r request, matched policy.Action, ruling policy.Ruling) (exit wire.Exit, err error) {
	t := r.task
	defer t.actions.Add(-1)
	if t.actions.Add(1) > mostActions {
		return exit, runner.Failed.Errorf("a task can have %d actions under way", mostActions).WithHint("ask again when one has ended")
	}
	a := &action{Action: matched, task: t, name: "action-" + strings.ToLower(rand.Text()[:8])}
	defer func() {
		if a.plan != nil {
			report(s.discardStage(a.name, a.plan.engine))
		}
	}()
	p, err := s.passCommand(ctx, r, store.KindCommand, ruling, func() (store.Request, error) { return s.freezeAction(ctx, a, r.Ask) })
	if err != nil {
		return exit, err
	}
	if p.Decision.Withhold || p.Decision.Reason != "" {
		r.say(news(p))
	}
	exit.Code, err = s.runCommand(ctx, r, p, func(stdout, stderr io.Writer) (int, error) {
		ended, err := s.runAction(ctx, a, p.ID, stdout, stderr)
		if ended.Cause != "" {
			r.say(ended.Cause)
		}
		if errors.Is(err, context.Canceled) {
			return exitKilled, nil // the outcome says that its asker had gone
		}
		return ended.ExitCode, err
	})
	return exit, err
}

func (s *supervisor) freezeAction(ctx context.Context, a *action, ask wire.Ask) (store.Request, error) {
	if slices.ContainsFunc(ask.Command, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return store.Request{}, runner.Invalid.Errorf("an argument holds a NUL byte")
	}
	setup := a.task.setup
	setup.Command, setup.Dir, setup.Terminal = ask.Command, setup.Project, store.Size{}
	setup.Limits.Time = cmp.Or(setup.Limits.Time, time.Hour)
	if dir := filepath.Clean(string(ask.Dir)); hostfile.Within(dir, string(setup.Project)) {
		setup.Dir = store.Text(dir)
	}
	follower := &follower{task: a.task, seen: a.task.tightening(), narrow: func(rules *policy.Policy) (*policy.Policy, error) {
		if ruling := rules.Command(ask.Command); ruling.Verdict == policy.Deny {
			return nil, errors.New("it is denied by the rule " + ruling.Rule)
		}
		return rules.WithNetwork(a.Network)
	}}
	rules, err := a.task.rules().WithNetwork(a.Network)
	if err != nil {
		return store.Request{}, err
	}
	p, err := s.planSandbox(ctx, setup, rules, a.task.env)
	if err != nil {
		return store.Request{}, err
	}
	a.plan, p.follower, p.wary = p, follower, true
	frozen := &store.Action{Name: a.Name, Network: texts(rules.Reach())}
	for _, spec := range a.Credentials {
		frozen.Credentials = append(frozen.Credentials, heldAs(spec))
	}
	if err := s.copyStage(ctx, a, frozen); err != nil {
		return store.Request{}, err
	}
	r := store.Request{Command: &store.Command{Args: ask.Command, Dir: setup.Dir, Action: frozen}, Risks: p.cacheRisks()}
	if frozen.StagedMore > 0 || slices.ContainsFunc(frozen.Staged, func(f store.StagedFile) bool { return f.Unshown }) {
		r.Risks = append(r.Risks, store.Risk{Code: "unshown", Message: "The command will see staged files that are too many, too long or not text, and so are not shown."})
	}
	return r, nil
}

// heldAs says how an action gets a credential.
func heldAs(spec credential.Spec) store.Text {
	if spec.Sealed || len(spec.Env) == 0 {
		return store.Text(spec.String() + "; the command does not hold it")
	}
	return store.Text(spec.String() + "; the command holds it in " + strings.Join(spec.Variables(), ", "))
}

// copyStage gives an action a stage of its own that is as the task's is now.
func (s *supervisor) copyStage(ctx context.Context, a *action, frozen *store.Action) error {
	snap, err := s.snapshots.Held(a.task.id.String())
	if err != nil {
		return err
	}
	p := a.plan
	p.box.Name, p.box.Layers = a.name, s.layers(a.name, snap)
	if err := errors.Join(s.snapshots.Hold(a.name, snap), p.box.Layers.Make()); err != nil {
		return err
	}
	if a.task.unchanged() {
		return describeStill(ctx, new(still.Still), snap, p, frozen)
	}
	box, err := p.engine.Collector(ctx, a.name, p.box.Project, p.box.Layers)
	if err != nil {
		return err
	}
	defer func() { report(box.Remove()) }()
	var copied *still.Still
	if err := s.withStage(ctx, a.task.id, func(_ *history, st stage.Stage) (err error) {
		copied, err = still.Take(ctx, homeless{st}, box.Stage(), snap.Dir)
		return err
	}); err != nil {
		return err
	}
	return describeStill(ctx, copied, snap, p, frozen)
}

func describeStill(ctx context.Context, copied *still.Still, snap *snapshot.Snapshot, p *plan, frozen *store.Action) error {
	return copied.Describe(ctx, frozen, p.setup.Command, func(paths []string) (map[string]bool, error) { return snap.Ignored(ctx, paths) })
}

// runAction mints what an approved action needs, and has revoked it by the time
// that it returns.
func (s *supervisor) runAction(ctx context.Context, a *action, id store.ProposalID, stdout, stderr io.Writer) (_ store.Ended, err error) {
	p := a.plan
	// The task may have been tightened while it waited.
	if p.policy, err = a.task.rules().WithNetwork(a.Network); err != nil {
		return store.Ended{}, err
	}
	for i, spec := range a.Credentials {
		now, _ := p.policy.Credential(spec.Name)
		a.Credentials[i].Sealed = spec.Sealed || now.Sealed
	}
	broker := s.newBroker(a.task, id, a.Credentials)
	defer func() { report(broker.Close()) }()
	env, err := broker.Reveal(ctx)
	if err != nil {
		return store.Ended{}, runner.Failed.Errorf("%v", err).WithHint("the command was not run; only the operator can mend that")
	}
	p.task = a.task.id
	p.useBroker(broker, a.Credentials)
	return s.trial(ctx, p, store.Landing{}, stdout, stderr, env...)
}
