// Package backend chooses what makes a sandbox, and finds it again for a stage.
package backend

import (
	"context"
	"strings"

	"agentgate/runner/internal/bwrap"
	"agentgate/runner/internal/carried"
	"agentgate/runner/internal/docker"
	"agentgate/runner/internal/sandbox"
)

// A Pool is one supervisor's engines.
type Pool struct {
	docker *docker.Pool
	bwrap  *bwrap.Pool
}

// NewPool returns a pool that keeps its files in the folder home.
func NewPool(home string) *Pool {
	programs := sandbox.NewPrograms(home, carried.Guests())
	return &Pool{docker: docker.NewPool(home, programs.For), bwrap: bwrap.NewPool(home, programs.Own)}
}

// Choose returns the engine for a new sandbox, as the caller's environment
// finds it, and what will be in force there.
func (p *Pool) Choose(ctx context.Context, env []string, needs sandbox.Needs) (sandbox.Engine, sandbox.Confinement, error) {
	engine, notices, err := p.find(ctx, env, &needs)
	if err != nil {
		return nil, sandbox.Confinement{}, err
	}
	statement, err := engine.Enforces(ctx, needs.Backend)
	if err != nil {
		return nil, sandbox.Confinement{}, err
	}
	confinement, err := statement.Confine(needs)
	confinement.Notices = append(notices, confinement.Notices...)
	return engine, confinement, err
}

// Connect returns the engine that has an endpoint.
func (p *Pool) Connect(ctx context.Context, endpoint string) (sandbox.Engine, error) {
	if strings.HasPrefix(endpoint, bwrap.Scheme) {
		return p.bwrap.Connect(ctx, endpoint)
	}
	engine, err := p.docker.Connect(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// Reap removes what a crash left behind. It returns an engine that can scrub layers, or nil.
func (p *Pool) Reap(ctx context.Context) sandbox.Engine {
	p.bwrap.Reap()
	if up := p.docker.Reap(ctx); up != nil {
		return up
	}
	return nil
}

// Stranded reports whether something is left for [Pool.Reap], in an engine that went down or failed to remove it.
func (p *Pool) Stranded() bool { return p.docker.Stranded() }

// Pin returns an environment in which [Pool.Choose] gives the engine that has an endpoint.
func Pin(env []string, endpoint string) []string { return docker.Pin(env, endpoint) }

// Tidy deletes the stages that an engine still keeps though they were discarded.
// An engine that is down does so when it is next used.
func (p *Pool) Tidy(ctx context.Context, endpoint string) {
	if engine, err := p.docker.Connect(ctx, endpoint); err == nil {
		_ = engine.Tidy(ctx)
	}
}

// Close drops the connections.
func (p *Pool) Close() { p.docker.Close() }
