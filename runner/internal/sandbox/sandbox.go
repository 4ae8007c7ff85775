// Package sandbox runs guests in locked containers on a Docker engine.
//
// A sandbox has no network, no capabilities and a read-only root, and shows
// the host's files only read-only. All that it can write, apart from memory, is
// its stage: an overlay that the engine mounts from [Layers]. The one way in
// or out is a multiplexed stream on the guest's standard input and output.
package sandbox

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/hashicorp/yamux"

	"agentgate/runner/internal/wire"
)

// A Sandbox is a container with a guest in it.
type Sandbox struct {
	// Warnings say what this machine cannot enforce.
	Warnings []string

	engine  *Engine
	name    string
	spec    Spec
	self    []string
	link    *link
	session *yamux.Session
	removal func() error
}

// Start starts a sandbox, whose guest then waits for calls. The caller must
// remove it.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Sandbox, error) {
	program, err := e.pool.program()
	if err == nil {
		err = spec.writeFiles()
	}
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	e.count++
	b := &Sandbox{engine: e, spec: spec, self: program.command(spec.Image)}
	b.name = fmt.Sprintf("agentgate-%s-%s-%d", spec.Name, strings.ToLower(e.pool.life[:8]), e.count)
	e.open[b.name] = true
	e.mu.Unlock()
	b.removal = sync.OnceValue(b.remove)

	// A call that is broken off may still make a container, which nothing would remove.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*patience)
	defer cancel()
	if err := b.start(ctx, program); err != nil {
		_ = b.Remove() // what it leaves is reaped later
		return nil, e.explain(err)
	}
	return b, nil
}

func (b *Sandbox) start(ctx context.Context, p program) error {
	api, spec := b.engine.api, b.spec
	labels := map[string]string{ownerLabel: b.engine.pool.owner, nameLabel: b.name}
	host := spec.hostConfig(p, labels)
	spec.Confinement.apply(host)
	created, err := api.ContainerCreate(ctx, spec.config(p, labels), host, nil, nil, b.name)
	if err != nil {
		return err
	}
	for _, warning := range created.Warnings {
		if !strings.Contains(warning, "forwarding") { // there is no network to forward
			b.Warnings = append(b.Warnings, warning)
		}
	}
	attached, err := api.ContainerAttach(ctx, b.name, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	b.link = &link{Conn: attached.Conn, frames: attached.Reader}
	if b.session, err = yamux.Client(wire.WholeFrames(b.link), wire.MuxConfig()); err != nil {
		attached.Close()
		return err
	}
	return api.ContainerStart(ctx, b.name, container.StartOptions{})
}

// Collector starts a sandbox that runs nothing, for its guest to read and write
// a stage. It may share the stage with a sandbox that is paused.
func (e *Engine) Collector(ctx context.Context, name, project string, layers Layers) (*Sandbox, error) {
	image, err := e.Image(ctx, "")
	if err != nil {
		return nil, err
	}
	image.Host = false // none of the host's libraries are shown
	return e.Start(ctx, Spec{Name: name, Image: image, Project: project, Layers: layers})
}

// Freeze pauses or thaws every process in the sandbox.
func (b *Sandbox) Freeze(ctx context.Context, frozen bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if frozen {
		return b.engine.api.ContainerPause(ctx, b.name)
	}
	return b.engine.api.ContainerUnpause(ctx, b.name)
}

// HangUp ends the guest, and with it every call to it and every process.
func (b *Sandbox) HangUp() { b.session.Close() }

// Autopsy ends the sandbox, and reports whether the kernel killed a process in
// it for its memory, and what the guest said if it crashed.
func (b *Sandbox) Autopsy(ctx context.Context) (outOfMemory bool, lastWords string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b.HangUp()
	ended, failed := b.engine.api.ContainerWait(ctx, b.name, container.WaitConditionNotRunning)
	select {
	case <-ended:
	case <-failed: //nolint:errcheck // the inspection below is still worth trying
	}
	details, err := b.engine.api.ContainerInspect(ctx, b.name)
	return err == nil && details.State.OOMKilled, b.link.lastWords()
}

// Remove ends the sandbox and deletes it. Its stage stays.
func (b *Sandbox) Remove() error { return b.removal() }

func (b *Sandbox) remove() error {
	e := b.engine
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	defer cancel()
	if b.session != nil {
		b.HangUp()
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
