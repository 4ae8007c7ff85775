package supervisor

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/runner/internal/backend"
	"agentgate/runner/internal/probe"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// doctor tries backends by the way that a task takes, and records nothing.
func (s *supervisor) doctor(ctx context.Context, c runner.Checkup) (runner.Diagnosis, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	names := []string{c.Backend}
	if c.Backend == "" {
		names[0], _ = backend.Default(c.Env)
		for _, other := range []string{sandbox.Docker, sandbox.GVisor, sandbox.Bubblewrap} {
			if other != names[0] {
				names = append(names, other)
			}
		}
	}
	d := runner.Diagnosis{Faults: s.machineFaults(c.Env), Backends: make([]runner.BackendReport, len(names))}
	var examining sync.WaitGroup
	for i, name := range names {
		examining.Go(func() {
			r := runner.BackendReport{Name: name, Checks: []runner.Finding{}}
			if err := s.examine(ctx, c, &r); err != nil {
				problem := runner.AsError(err)
				r.Fault = &runner.Fault{Message: problem.Message, Hint: problem.Hint}
			}
			d.Backends[i] = r
		})
	}
	examining.Wait()
	d.OK = len(d.Faults) == 0 && d.Backends[0].Fault == nil && !slices.ContainsFunc(d.Backends, runner.BackendReport.Failed)
	return d, nil
}

func (s *supervisor) machineFaults(env []string) []runner.Fault {
	faults := []runner.Fault{}
	if free := freeSpace(string(s.home)); free < reserve {
		faults = append(faults, runner.Fault{
			Message: store.Text("only " + units.BytesSize(float64(free)) + " are free for " + string(s.home) + ", so a task that writes will be ended"),
			Hint:    "free some space, or move it with AGENTGATE_HOME",
		})
	}
	if _, found := environ.LookPath(env, "git"); !found {
		faults = append(faults, runner.Fault{Message: "there is no git on the PATH, which a project in a repository needs", Hint: "install git"})
	}
	return faults
}

func (s *supervisor) examine(ctx context.Context, c runner.Checkup, r *runner.BackendReport) error {
	engine, lacks, err := s.engines.Lacks(ctx, c.Env, r.Name, string(s.home))
	if err != nil {
		return err
	}
	r.Engine = store.Text(engine.Endpoint())
	bait, err := probe.NewBait()
	if err != nil {
		return err
	}
	defer func() { report(bait.Close()) }()
	const profile = "seccomp.json"
	rules, limits := probe.Policy(lacks, profile)
	_, profileErr := bait.Save(profile, probe.SeccompProfile)
	limited, err := bait.Save("limits.yaml", rules)
	if err = errors.Join(err, profileErr); err != nil {
		return err
	}
	found := probe.Findings{}
	spec := runner.Spec{Dir: store.Text(bait.Project), Env: c.Env, Backend: r.Name, Image: c.Image, Policy: "none"}
	spec.Command = probe.Command(probe.Locks, bait.Address, bait.File)
	if err := s.withProbe(ctx, spec, func(box *sandbox.Sandbox, start wire.Start) error { return found.RunLocks(ctx, box, start, bait) }); err != nil {
		return err
	}
	spec.Command, spec.Policy = probe.Command(probe.Limits, limits...), store.Text(limited)
	err = s.withProbe(ctx, spec, func(box *sandbox.Sandbox, start wire.Start) error { return found.RunLimits(ctx, box, start) })
	r.Checks = found.Against(lacks)
	return err
}

// withProbe calls use with a sandbox that is made as a task's would be.
func (s *supervisor) withProbe(ctx context.Context, spec runner.Spec, use func(*sandbox.Sandbox, wire.Start) error) error {
	p, err := s.planTask(ctx, spec)
	if err != nil {
		return err
	}
	name := "doctor-" + strings.ToLower(rand.Text()[:8])
	defer func() { report(s.discardStage(name, p.engine)) }()
	if _, err := s.makeStage(ctx, p, name, nil); err != nil {
		return err
	}
	start, err := p.command()
	if err != nil {
		return err
	}
	box, err := p.engine.Start(ctx, p.box)
	if err != nil {
		return err
	}
	defer func() { report(box.Remove()) }()
	return use(box, start)
}
