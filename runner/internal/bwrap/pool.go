//go:build linux

package bwrap

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// Scheme begins an endpoint. The program's path follows it.
const Scheme = "bwrap://"

const installHint = "install your system's package `bubblewrap`"

// A Pool is one supervisor's use of bubblewrap.
type Pool struct {
	// known lists the cgroups in which this home has made others.
	known string
	// owner begins the name of each cgroup of this home, and life of each that this supervisor made.
	owner, life string
	program     func() (sandbox.Program, error)

	mu      sync.Mutex
	engines map[string]*Engine
	// boxes are the sandboxes that are not yet removed, by the folder of their stage.
	boxes map[string]*box
	count int
}

// NewPool returns a pool that keeps its files in the folder home.
func NewPool(home string, program func() (sandbox.Program, error)) *Pool {
	owner := "agentgate-" + store.Sum([]byte(home)).Short() + "-"
	return &Pool{
		known: filepath.Join(home, "sandbox", "cgroups"), owner: owner, life: owner + strings.ToLower(rand.Text()[:8]) + "-",
		program: program, engines: map[string]*Engine{}, boxes: map[string]*box{},
	}
}

// Locate returns the endpoint of the bubblewrap on an environment's PATH.
func Locate(env []string) (string, error) {
	if path, found := environ.LookPath(env, "bwrap"); found {
		return Scheme + path, nil
	}
	return "", runner.NotStarted.Errorf("bubblewrap is not installed: there is no bwrap on the PATH").WithHint(installHint)
}

// Connect returns the engine at an endpoint.
func (p *Pool) Connect(ctx context.Context, endpoint string) (sandbox.Engine, error) {
	p.mu.Lock()
	e := p.engines[endpoint]
	p.mu.Unlock()
	if e != nil {
		return e, nil
	}
	e, err := newEngine(ctx, p, strings.TrimPrefix(endpoint, Scheme))
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.engines[endpoint] = e
	return e, nil
}

// Reap removes the cgroups that earlier supervisors left. Their sandboxes died with them.
func (p *Pool) Reap() {
	for _, parent := range p.knownParents() {
		entries, _ := os.ReadDir(parent) // it may have gone with a login session
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, p.owner) && !strings.HasPrefix(name, p.life) {
				_ = removeCgroup(filepath.Join(parent, name)) // the next supervisor tries again
			}
		}
	}
}

func (p *Pool) knownParents() []string {
	data, _ := os.ReadFile(p.known) // a new home has none
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

// newCgroups names a sandbox's cgroups, and notes where a later supervisor is to look for them.
func (p *Pool) newCgroups(c sandbox.Confinement) (cgroups, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count++
	groups, known, parents := cgroups{}, p.knownParents(), delegated()
	before := len(known)
	for controller, wanted := range map[controller]bool{cpu: c.Limits.CPUs > 0, memory: c.Limits.Memory > 0, disk: c.Disk.Device != ""} {
		parent, ok := parents[controller]
		if wanted && !ok {
			return nil, fmt.Errorf("the cgroup controller %s is no longer delegated to you", controller)
		} else if wanted {
			groups[controller] = cgroup{filepath.Join(parent.dir, fmt.Sprint(p.life, p.count)), parent.unified}
			if !slices.Contains(known, parent.dir) {
				known = append(known, parent.dir)
			}
		}
	}
	if len(known) == before {
		return groups, nil
	}
	known = slices.DeleteFunc(known, func(dir string) bool {
		_, err := os.Stat(dir)
		return errors.Is(err, os.ErrNotExist)
	})
	return groups, os.WriteFile(p.known, []byte(strings.Join(known, "\n")+"\n"), 0o600)
}

func (p *Pool) boxOn(layers sandbox.Layers) *box {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.boxes[layers.Dir]
}

func (p *Pool) add(b *box) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.boxes[b.layers.Dir] = b
}

func (p *Pool) forget(b *box) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.boxes[b.layers.Dir] == b {
		delete(p.boxes, b.layers.Dir)
	}
}
