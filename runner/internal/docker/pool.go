package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A Pool is one supervisor's connections to engines.
type Pool struct {
	dir, stages string
	// owner and machine label all that was made for this home.
	owner   string
	machine func() string
	// prefix begins the name of all that this supervisor made.
	prefix  string
	count   atomic.Int64
	program func(architecture string) (sandbox.Program, error)

	// life ends with the pool, and so does the work.
	life context.Context
	end  func()
	work sync.WaitGroup

	mu      sync.Mutex
	engines map[string]*Engine
	// open has the engine of each container that is not yet removed. Two
	// endpoints may lead to one engine, so each must spare the other's.
	open map[string]*Engine
}

// NewPool returns a pool that keeps its files in the folder home.
func NewPool(home string, program func(architecture string) (sandbox.Program, error)) *Pool {
	p := &Pool{
		dir:     filepath.Join(home, "sandbox"),
		stages:  filepath.Join(home, "stages"),
		owner:   store.Sum([]byte(home)).Short(),
		prefix:  strings.ToLower(rand.Text()[:8]),
		program: program,
		engines: map[string]*Engine{},
		open:    map[string]*Engine{},
	}
	p.machine = sync.OnceValue(func() string { return machineName(p.dir) })
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Find connects to the engine that the docker command would use in an
// environment. It returns once what earlier supervisors left there is removed.
func (p *Pool) Find(ctx context.Context, env []string) (*Engine, error) {
	if host := pinned(env); host != "" {
		r := p.recall(host)
		r.SSH, r.env = sshSetupOf(env), env
		return p.connect(ctx, r)
	}
	found, err := find(env)
	if err != nil {
		return nil, err
	}
	return p.connect(ctx, &route{found, env})
}

func (p *Pool) connect(ctx context.Context, r *route) (*Engine, error) {
	e := p.engine(r)
	if err := e.ready(ctx, r); err != nil {
		return nil, err
	}
	return e, nil
}

// Connect is [Pool.Find] for an engine that was used before, by the way that last led there.
func (p *Pool) Connect(ctx context.Context, endpoint string) (*Engine, error) {
	e := p.engine(p.recall(endpoint))
	if e.slow.Load() {
		return nil, e.line.route.Load().unreachable(errors.New("it is still being tried"))
	}
	if err := e.ready(ctx, nil); err != nil {
		return nil, err
	}
	return e, nil
}

func (p *Pool) engine(r *route) *Engine {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.engines[r.Host]
	if e == nil {
		e = newEngine(p, r)
		p.engines[r.Host] = e
		if r.far() {
			p.work.Go(func() { e.line.watch(p.life, patience, e.inUse) })
		}
	}
	return e
}

func (p *Pool) all() []*Engine {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.engines))
}

// Close drops the connections.
func (p *Pool) Close() {
	p.end()
	p.work.Wait()
	var closing sync.WaitGroup
	for _, e := range p.all() {
		closing.Go(e.close)
	}
	closing.Wait()
}

// claim returns the name and the labels for a new container, which is not
// reaped until the name is given back.
func (e *Engine) claim(purpose string) (name string, labels map[string]string) {
	p := e.pool
	name = fmt.Sprintf("agentgate-%s-%s-%d", purpose, p.prefix, p.count.Add(1))
	p.mu.Lock()
	p.open[name] = e
	p.mu.Unlock()
	return name, map[string]string{ownerLabel: p.owner, machineLabel: p.machine(), nameLabel: name}
}

// unclaim gives a name back. If its removal failed, the engine is reaped at its next use.
func (e *Engine) unclaim(name string, removal error) {
	e.pool.mu.Lock()
	delete(e.pool.open, name)
	e.pool.mu.Unlock()
	if removal != nil {
		e.reaped.Store(false)
		e.stranded.Store(true)
	}
}

func (e *Engine) inUse() bool {
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(e.pool.open)), e)
}
