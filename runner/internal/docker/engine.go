package docker

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"agentgate/runner"
)

// The labels on containers and volumes.
const (
	ownerLabel = "agentgate.home"
	nameLabel  = "agentgate.sandbox"
)

// patience bounds a call to an engine that has hung.
const patience = 30 * time.Second

// An Engine is a Docker engine on this machine.
type Engine struct {
	endpoint string
	pool     *Pool

	connecting sync.Mutex
	api        *client.Client
	// reaped is cleared when a removal fails, as when the engine is down.
	reaped bool
	// info is what the engine last said of itself.
	info atomic.Pointer[system.Info]

	mu sync.Mutex
	// open holds the names of the sandboxes that are not yet removed.
	open  map[string]bool
	count int
}

// Endpoint is the engine's address, which [Pool.Connect] takes.
func (e *Engine) Endpoint() string { return e.endpoint }

func (e *Engine) ready(ctx context.Context) (err error) {
	e.connecting.Lock()
	defer e.connecting.Unlock()
	if e.reaped {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if e.api == nil {
		api, err := client.NewClientWithOpts(client.WithHost(e.endpoint))
		if err != nil {
			return e.unreachable(err)
		}
		ping, err := api.Ping(ctx)
		if err != nil {
			return e.unreachable(err)
		}
		api.NegotiateAPIVersionPing(ping)
		e.api = api
	}
	if err := e.pool.remember(e.endpoint); err != nil {
		return err
	}
	if err := e.reap(ctx); err != nil {
		return e.explain(err)
	}
	e.info.Store(nil)
	e.reaped = true
	return nil
}

// reap removes this home's containers and volumes, except those of open sandboxes.
func (e *Engine) reap(ctx context.Context) error {
	ours := filters.NewArgs(filters.Arg("label", ownerLabel+"="+e.pool.owner))
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	if err != nil {
		return err
	}
	for _, c := range containers {
		if !e.isOpen(c.Labels[nameLabel]) {
			// One that cannot be removed should not keep new tasks from starting.
			_ = e.removeContainer(ctx, c.ID)
		}
	}
	volumes, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: ours})
	if err != nil {
		return err
	}
	for _, v := range volumes.Volumes {
		_, _ = e.removeVolume(ctx, v.Name)
	}
	return nil
}

func (e *Engine) isOpen(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.open[name]
}

func (e *Engine) close() {
	e.connecting.Lock()
	defer e.connecting.Unlock()
	if e.api != nil {
		e.api.Close()
	}
}

// explain turns the engine's refusal to start a sandbox into an error for the operator.
func (e *Engine) explain(err error) error {
	if client.IsErrConnectionFailed(err) {
		return e.unreachable(err)
	}
	return runner.NotStarted.Errorf("the Docker engine at %s could not start the sandbox: %v", e.endpoint, err).
		WithHint("agentgate needs a Linux engine that runs as root and shares this machine's files")
}

func (e *Engine) unreachable(err error) error {
	if errors.Is(err, os.ErrPermission) {
		return runner.NotStarted.Errorf("you may not use the Docker engine at %s", e.endpoint).
			WithHint("join the group that owns that socket, log in again, and run `agentgate daemon stop`")
	}
	return runner.NotStarted.Errorf("no Docker engine answers at %s", e.endpoint).
		WithHint("start Docker, or name a running engine with DOCKER_HOST or `docker context use`")
}
