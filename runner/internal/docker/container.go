// Package docker makes sandboxes on a Docker engine: locked containers, whose
// stage is an overlay that the engine mounts as a volume.
package docker

import (
	"context"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"agentgate/runner/internal/sandbox"
)

// A box is a container with a guest in it.
type box struct {
	*link
	engine   *Engine
	name     string
	spec     spec
	warnings []string
}

// Env returns the environment of a sandbox's command.
func (e *Engine) Env(s sandbox.Spec, more ...string) ([]string, error) {
	program, err := e.pool.program()
	return s.Env(program, more...), err
}

// Start starts a sandbox, whose guest then waits for calls. The caller must
// remove it.
func (e *Engine) Start(ctx context.Context, s sandbox.Spec) (*sandbox.Sandbox, error) {
	program, err := e.pool.program()
	if err == nil {
		err = s.WriteFiles()
	}
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	e.count++
	b := &box{engine: e, spec: spec{s}}
	b.name = fmt.Sprintf("agentgate-%s-%s-%d", s.Name, strings.ToLower(e.pool.life[:8]), e.count)
	e.open[b.name] = true
	e.mu.Unlock()

	// A call that is broken off may still make a container, which nothing would remove.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*patience)
	defer cancel()
	if err := b.start(ctx, program); err != nil {
		_ = b.Remove() // what it leaves is reaped later
		return nil, e.explain(err)
	}
	return sandbox.Open(b, program.Command(s.Image), b.warnings)
}

func (b *box) start(ctx context.Context, p sandbox.Program) error {
	api, spec := b.engine.api, b.spec
	labels := map[string]string{ownerLabel: b.engine.pool.owner, nameLabel: b.name}
	created, err := api.ContainerCreate(ctx, spec.config(p, labels), spec.hostConfig(p, labels), nil, nil, b.name)
	if err != nil {
		return err
	}
	for _, warning := range created.Warnings {
		if !strings.Contains(warning, "forwarding") { // there is no network to forward
			b.warnings = append(b.warnings, warning)
		}
	}
	attached, err := api.ContainerAttach(ctx, b.name, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	b.link = &link{Conn: attached.Conn, frames: attached.Reader}
	return api.ContainerStart(ctx, b.name, container.StartOptions{})
}

// Collector starts a sandbox that runs nothing, for its guest to read and write
// a stage. It may share the stage with a sandbox that is paused.
func (e *Engine) Collector(ctx context.Context, name, project string, layers sandbox.Layers) (*sandbox.Sandbox, error) {
	image, err := e.Image(ctx, "")
	if err != nil {
		return nil, err
	}
	image.Host = false // none of the host's libraries are shown
	return e.Start(ctx, sandbox.Spec{Name: name, Image: image, Project: project, Layers: layers})
}

// Freeze pauses or thaws every process in the sandbox.
func (b *box) Freeze(ctx context.Context, frozen bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if frozen {
		return b.engine.api.ContainerPause(ctx, b.name)
	}
	return b.engine.api.ContainerUnpause(ctx, b.name)
}

// LimitCPUs changes the limit on CPUs, if there is one.
func (b *box) LimitCPUs(ctx context.Context, cpus float64) error {
	if b.spec.Confinement.Limits.CPUs == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := b.engine.api.ContainerUpdate(ctx, b.name, container.UpdateConfig{Resources: container.Resources{NanoCPUs: int64(cpus * 1e9)}})
	return err
}

// Autopsy waits for the end, and reports whether the kernel killed a process in
// it for its memory, and what the guest said if it crashed.
func (b *box) Autopsy(ctx context.Context) (outOfMemory bool, lastWords string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ended, failed := b.engine.api.ContainerWait(ctx, b.name, container.WaitConditionNotRunning)
	select {
	case <-ended:
	case <-failed: //nolint:errcheck // the inspection below is still worth trying
	}
	details, err := b.engine.api.ContainerInspect(ctx, b.name)
	return err == nil && details.State.OOMKilled, b.stderr.String()
}

// Remove deletes the container, and its volume unless another uses that.
func (b *box) Remove() error {
	e := b.engine
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	defer cancel()
	if b.link != nil {
		b.Close()
	}
	err := e.removeContainer(ctx, b.name)
	if err == nil {
		var unmounted bool
		if unmounted, err = e.removeVolume(ctx, b.spec.volume()); unmounted && b.spec.Name != sweeper {
			err = e.sweep(ctx, b.spec.Layers)
		}
	}
	e.mu.Lock()
	delete(e.open, b.name)
	e.mu.Unlock()
	if err != nil {
		e.connecting.Lock()
		e.reaped = false
		e.connecting.Unlock()
	}
	return err
}

func (e *Engine) removeContainer(ctx context.Context, name string) error {
	if err := e.api.ContainerRemove(ctx, name, container.RemoveOptions{Force: true, RemoveVolumes: true}); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// removeVolume leaves a volume that is in use to the last sandbox on it.
func (e *Engine) removeVolume(ctx context.Context, name string) (removed bool, err error) {
	if err := e.api.VolumeRemove(ctx, name, false); !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return err == nil, err
	}
	return false, nil
}
