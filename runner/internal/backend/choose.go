package backend

import (
	"cmp"
	"context"
	"runtime"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/runner/internal/bwrap"
	"agentgate/runner/internal/docker"
	"agentgate/runner/internal/sandbox"
)

// Default returns the backend for a caller who names none. It is bubblewrap,
// with fallback set, only on Linux with no engine: never in place of one that is
// named, or that is down.
func Default(env []string) (backend string, fallback bool) {
	if named := environ.Get(env, "AGENTGATE_BACKEND"); named != "" || runtime.GOOS != "linux" || !docker.Absent(env) {
		return cmp.Or(named, sandbox.Docker), false
	}
	return sandbox.Bubblewrap, true
}

// find returns the engine that serves a backend, and fills that in if none is named.
func (p *Pool) find(ctx context.Context, env []string, needs *sandbox.Needs) (_ sandbox.Engine, notices []string, err error) {
	var fallback bool
	if needs.Backend == "" {
		needs.Backend, fallback = Default(env)
	}
	if needs.Backend != sandbox.Bubblewrap {
		engine, err := p.docker.Find(ctx, env)
		if err != nil && needs.Backend != sandbox.Docker && needs.Backend != sandbox.GVisor {
			// The name is as likely to be a slip as the engine is to be wanted.
			down := runner.AsError(err)
			return nil, nil, down.WithHint("%q is not docker, gvisor or bwrap, so it is taken for a runtime of that engine; %s", needs.Backend, down.Hint)
		} else if err != nil {
			return nil, nil, err
		}
		return engine, nil, nil
	}
	endpoint, err := bwrap.Locate(env)
	switch {
	case fallback && needs.Image:
		return nil, nil, runner.NotStarted.Errorf("an image needs a Docker engine, and none was found").
			WithHint("start Docker, name an engine with DOCKER_HOST, or leave out --image to run under bubblewrap")
	case fallback && err != nil:
		return nil, nil, runner.NotStarted.Errorf("no Docker engine was found, and there is no bwrap on the PATH").
			WithHint("start Docker, name an engine with DOCKER_HOST, or install your system's package `bubblewrap`")
	case err != nil:
		return nil, nil, err
	case fallback:
		notices = []string{"no Docker engine was found, so this runs under bubblewrap"}
	}
	engine, err := p.Connect(ctx, endpoint)
	return engine, notices, err
}

// Lacks returns a backend's engine, and the reason for each lock that it lacks for a stage in dir.
func (p *Pool) Lacks(ctx context.Context, env []string, backend, dir string) (sandbox.Engine, map[sandbox.Lock]string, error) {
	engine, _, err := p.find(ctx, env, &sandbox.Needs{Backend: backend})
	if err != nil {
		return nil, nil, err
	}
	statement, err := engine.Enforces(ctx, backend)
	return engine, statement.LacksIn(dir), err
}
