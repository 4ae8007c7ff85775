package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A Pool is one supervisor's connections to engines.
type Pool struct {
	dir string
	// owner labels all that was made for this home, and life all that this
	// supervisor made.
	owner, life string
	program     func() (sandbox.Program, error)

	mu      sync.Mutex
	engines map[string]*Engine
}

// NewPool returns a pool that keeps its files in the folder home.
func NewPool(home string, program func() (sandbox.Program, error)) *Pool {
	return &Pool{
		dir:     filepath.Join(home, "sandbox"),
		owner:   store.Sum([]byte(home)).Short(),
		life:    rand.Text(),
		program: program,
		engines: map[string]*Engine{},
	}
}

// Find connects to the engine that the docker command would use in an environment.
func (p *Pool) Find(ctx context.Context, env []string) (*Engine, error) {
	endpoint, err := Endpoint(env)
	if err != nil {
		return nil, err
	}
	return p.Connect(ctx, endpoint)
}

// Connect returns the engine at endpoint, once it has answered and what earlier
// supervisors left there is removed.
func (p *Pool) Connect(ctx context.Context, endpoint string) (*Engine, error) {
	p.mu.Lock()
	e, ok := p.engines[endpoint]
	if !ok {
		e = &Engine{pool: p, endpoint: endpoint, open: map[string]bool{}}
		p.engines[endpoint] = e
	}
	p.mu.Unlock()
	if err := e.ready(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

// Reap connects to every engine that this home has used, and so removes what a
// crash left behind. An engine that is down is reaped when it is next used.
// It returns one that is up, or nil.
func (p *Pool) Reap(ctx context.Context) (up *Engine) {
	for _, endpoint := range p.known() {
		if e, err := p.Connect(ctx, endpoint); err == nil {
			up = e
		}
	}
	return up
}

// Close drops the connections.
func (p *Pool) Close() {
	p.mu.Lock()
	engines := slices.Collect(maps.Values(p.engines))
	p.mu.Unlock()
	for _, e := range engines {
		e.close()
	}
}

func (p *Pool) knownFile() string { return filepath.Join(p.dir, "engines") }

func (p *Pool) known() []string {
	data, _ := os.ReadFile(p.knownFile()) // a new home has none
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (p *Pool) remember(endpoint string) error {
	if slices.Contains(p.known(), endpoint) {
		return nil
	}
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(p.knownFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(endpoint + "\n")
	return errors.Join(err, f.Close())
}
