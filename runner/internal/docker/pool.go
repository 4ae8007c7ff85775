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
	"time"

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

// Reap removes what a crash or an outage left in this home's engines. One that
// is down is reaped when it is next used, and a far one that is slow holds nobody
// up. It returns an engine of this machine that is up, or nil.
func (p *Pool) Reap(ctx context.Context) (up *Engine) {
	defer p.retireDepots()
	var far sync.WaitGroup
	defer far.Wait()
	for _, k := range p.known() {
		switch {
		case !k.far():
			if e, err := p.Connect(ctx, k.Host); err == nil {
				up = e
			}
		case !k.Clean:
			far.Go(func() { p.engine(p.recall(k.Host)).reapSoon() })
		}
	}
	return up
}

func (e *Engine) reapSoon() {
	const brief = 3 * time.Second
	if e.slow.Load() {
		return
	}
	done, told := make(chan struct{}), make(chan struct{})
	defer close(told)
	e.pool.work.Go(func() {
		_ = e.ready(e.pool.life, nil) // whoever needs it is told
		close(done)
		<-told
		e.slow.Store(false)
	})
	select {
	case <-done:
	case <-time.After(brief):
		e.slow.Store(true)
	}
}

// Close drops the connections.
func (p *Pool) Close() {
	p.end()
	p.work.Wait()
	p.mu.Lock()
	engines := slices.Collect(maps.Values(p.engines))
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, e := range engines {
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

// Stranded reports whether an engine has a sandbox that could not be removed, for [Pool.Reap] to try again.
func (p *Pool) Stranded() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(p.engines)), func(e *Engine) bool { return e.stranded.Load() })
}

// isLeftOver reports whether something with this home's label is nobody's.
func (p *Pool) isLeftOver(labels map[string]string) bool {
	if machine := labels[machineLabel]; machine != "" && machine != p.machine() {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open[labels[nameLabel]] == nil
}

func (e *Engine) inUse() bool {
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(e.pool.open)), e)
}
