package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A plan is all that a sandbox needs, worked out before anything is made or
// recorded, so that most mistakes leave nothing behind.
type plan struct {
	setup  store.Setup
	policy *policy.Policy
	// env is the caller's. It stays in memory.
	env    []string
	engine sandbox.Engine
	// box lacks its name and layers until the plan is staged.
	box     sandbox.Spec
	notices []string
	// input is the command's in a trial. It may be nil, and the caller ends it.
	input io.Reader
	// task is the one that the sandbox is, or works for.
	task store.TaskID
	// asker is who wants it started, if that is not the operator.
	asker store.Actor
	// secrets may be nil. opensTLS is set if it may need requests read.
	secrets  gateway.Secrets
	opensTLS bool
	// follower is set in a trial that has to follow a task's tightening.
	follower *follower
	// agent is set in the own plan of a task that is one.
	agent *agentPlan
	// login is set in that of a task that logs an agent in.
	login *loginPlan
	// opening is set in a resumed task's.
	opening *opening
	// plainView is the sandbox's view before an agent or a skill adds to it.
	plainView toolchain.View
	// grafts are for its snapshot. wary is set if it must not be led to those that tasks wrote.
	grafts []snapshot.Graft
	wary   bool
	// harvest, if set, gets a trial's sandbox once its command has succeeded.
	harvest func(*sandbox.Sandbox) error
	// denied, if set, is told of each host that its gateway denies.
	denied func(address string)
	// keyring is set in a task's own plan, and in a check's.
	keyring
}

func (s *supervisor) planTask(ctx context.Context, spec runner.Spec) (*plan, error) {
	s.nameAgent(&spec)
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return nil, runner.Invalid.Errorf("there is no command to run").WithHint("agentgate run -- COMMAND")
	}
	if err := s.checkName(ctx, spec.Name); err != nil {
		return nil, err
	}
	found, err := project.Find(string(spec.Dir), spec.Env)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(string(spec.Dir))
	if err != nil {
		return nil, err
	}
	setup := store.Setup{
		Name: spec.Name, Project: store.Text(found.Root), Dir: store.Text(dir),
		Command: spec.Command, Backend: spec.Backend, Agent: spec.Agent, Terminal: spec.Terminal,
	}
	var rules *policy.Policy
	if rules, setup.Policy, err = s.readPolicy(ctx, spec, found.Root); err != nil {
		return nil, err
	}
	var notices []string
	if setup.Image, notices, err = s.nameImage(ctx, spec, found.Root, rules); err != nil {
		return nil, err
	}
	if setup.Origin, err = found.Origin(ctx); err != nil {
		return nil, err
	}
	setup.Limits = fitLimits(rules.Limits(), string(s.home), spec.Terminal != store.Size{})
	p, err := s.planSandbox(ctx, setup, rules, spec.Env)
	if err != nil {
		return nil, err
	}
	p.notices = append(notices, p.notices...)
	p.fitEngine()
	if spec.Login != "" {
		return p, s.planLogin(ctx, p, spec)
	}
	return p, s.planAgent(ctx, p)
}

func (s *supervisor) checkName(ctx context.Context, name string) error {
	const longest = 64
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" {
		return nil
	}
	readsAsID := new(store.TaskID).UnmarshalText([]byte(name)) == nil || new(store.ProposalID).UnmarshalText([]byte(name)) == nil
	if readsAsID || len(name) > longest || strings.Trim(name, letters+"._-") != "" || !strings.Contains(letters, name[:1]) {
		return runner.Invalid.Errorf("%q cannot name a task", name).
			WithHint("start with a letter or digit, use up to %d of those, '.', '_' and '-', and avoid ids such as t1 and p1", longest)
	}
	other, err := s.journal.Task(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return runner.Invalid.Errorf("%s is already named %s", other.ID, name).WithHint("pick another name, or free it with `agentgate rm %s`", name)
}

func (s *supervisor) planSandbox(ctx context.Context, setup store.Setup, rules *policy.Policy, env []string) (*plan, error) {
	p := &plan{setup: setup, policy: rules, env: env, box: sandbox.Spec{Project: string(setup.Project)}}
	if err := rules.CheckMounts(); err != nil {
		return nil, invalidPolicy(err)
	}
	var err error
	p.engine, p.box.Confinement, err = s.engines.Choose(ctx, env, sandbox.Needs{
		Backend: setup.Backend, Policy: rules, Limits: setup.Limits, Image: setup.Image != "", Dir: string(s.home),
	})
	if err != nil {
		return nil, err
	}
	p.setup.Backend = p.box.Confinement.Backend
	p.notices = append(p.notices, p.box.Confinement.Notices...)
	if err := s.pullImage(ctx, p); err != nil {
		return nil, err
	}
	found := make(chan error, 1)
	go func() { found <- p.findImage(ctx) }()
	p.box.View, err = toolchain.Find(toolchain.Options{
		Env: env, Project: p.box.Project, Mounts: rules.Mounts(), Hide: s.hidden(env), Image: p.setup.Image != "", Online: rules.Online(),
	})
	if err := cmp.Or(<-found, err); err != nil {
		return nil, err
	}
	p.moveCaches()
	p.plainView, p.notices = p.box.View, slices.Concat(p.box.View.Notices, p.notices)
	return p, nil
}

// hidden returns agentgate's own folders, which no task sees.
func (s *supervisor) hidden(env []string) []string {
	return []string{string(s.home), s.settingsDir(env)}
}

func (s *supervisor) snapshotOptions(root store.Text, rules *policy.Policy, env []string) snapshot.Options {
	user := sandbox.TaskUser()
	return snapshot.Options{Project: project.At(string(root)), Policy: rules, Env: env, UID: user.UID, GID: user.GID, Hide: s.hidden(env)}
}

// takeSnapshot never sees half of an apply.
func (s *supervisor) takeSnapshot(ctx context.Context, holder string, options snapshot.Options) (*snapshot.Snapshot, error) {
	defer s.projects.lock(store.Text(options.Project.Root))()
	return s.snapshots.Take(ctx, holder, options)
}

// makeStage gives the plan a new stage on today's project. The caller discards it.
func (s *supervisor) makeStage(ctx context.Context, p *plan, name string, progress func(string)) (*snapshot.Snapshot, error) {
	options := s.snapshotOptions(p.setup.Project, p.policy, p.env)
	options.Grafts, options.Foreign = p.grafts, p.setup.Foreign
	options.Progress, p.box.Progress = progress, progress
	snap, err := s.takeSnapshot(ctx, name, options)
	if err != nil {
		return nil, err
	}
	p.notices = append(p.notices, snap.Notices...)
	p.box.Name, p.box.Layers = name, s.layers(name, snap)
	return snap, p.box.Layers.Make()
}

// command returns what the guest is to start.
func (p *plan) command(more ...string) (wire.Start, error) {
	env, err := p.engine.Env(p.box, slices.Concat(p.agent.env(), p.policy.Env(), more)...)
	start := wire.Start{Command: p.setup.Command, Env: env, Dir: p.setup.Dir, Terminal: p.setup.Terminal, Links: p.graftLinks()}
	for _, link := range p.box.View.Links {
		start.Links = append(start.Links, wire.Link{Path: store.Text(link.Target), To: store.Text(link.Source)})
	}
	p.agent.shape(&start)
	return start, err
}

// record describes the sandbox for the journal.
func (p *plan) record(start wire.Start) store.Started {
	started := store.Started{
		Command: start.Command, Env: start.Env, Image: store.Text(p.box.Image.ID), Engine: store.Text(p.engine.Endpoint()),
		User: p.box.User().String(), Locks: p.box.Confinement.Locks, Unenforced: p.box.Confinement.Unenforced,
	}
	if p.agent != nil {
		started.Model = store.Text(p.agent.Route.Base.URL)
	}
	for _, mount := range p.box.View.Mounts {
		started.Mounts = append(started.Mounts, store.Text(mount.Source))
	}
	return started
}
