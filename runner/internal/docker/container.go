// Package docker makes sandboxes on a Docker engine: locked containers, whose
// stage is an overlay that the engine mounts as a volume.
//
// A probe finds out whether the engine can mount that overlay from this
// machine's folders. If it cannot, the stage is synced: the same overlay, over
// copies in a volume that package depot keeps.
package docker

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
)

// A box is a container with a guest in it.
type box struct {
	*link
	engine *Engine
	name   string
	spec   spec
	at     placement
	// synced is set while it is one of the keeper's users.
	synced   bool
	warnings []string
}

// Env returns the environment of a sandbox's command.
func (e *Engine) Env(s sandbox.Spec, more ...string) ([]string, error) {
	program, err := e.program(e.pool.life)
	return s.Env(program, more...), err
}

// Start starts a sandbox, whose guest then waits for calls. The caller must
// remove it.
func (e *Engine) Start(ctx context.Context, s sandbox.Spec) (*sandbox.Sandbox, error) {
	if e.podman {
		s = withProfileFile(s)
	}
	program, err := e.program(ctx)
	if err == nil {
		err = s.WriteFiles()
	}
	if err != nil {
		return nil, err
	}
	away, synced, err := e.locate(ctx, s)
	if err != nil {
		return nil, err
	}
	b := &box{engine: e, spec: spec{s}, at: placement{overlay{layers: s.Layers}, s.Binds(program)}, synced: synced}
	var guest sandbox.Container = b
	if synced {
		if b.at, err = e.sync(ctx, b.spec, away, program); err != nil {
			return nil, err
		}
		guest = &syncedBox{box: b, stage: away.Name}
	}
	// A call that is broken off may still make a container, which nothing would remove.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*patience)
	defer cancel()
	if err := b.start(ctx, program); err != nil {
		_ = b.Remove() // what it leaves is reaped later
		return nil, e.explain(err)
	}
	return sandbox.Open(guest, program.Command(s.Image), b.warnings)
}

func (b *box) start(ctx context.Context, p sandbox.Program) (err error) {
	e := b.engine
	var labels map[string]string
	b.name, labels = e.claim(b.spec.Name)
	config, host := b.spec.config(p, labels), b.spec.hostConfig(b.at, e.podman, labels)
	fitRuntime(config, host, b.spec.Confinement)
	info, err := e.describe(ctx)
	if err != nil {
		return err
	}
	if needsOurFilter(info, e.podman, b.spec.Confinement) {
		config.Env = append(config.Env, wire.FilterVariable+"=1")
	}
	var ahead sync.WaitGroup
	if e.podman {
		b.fitPodman(config, host)
	} else if !e.line.route.Load().far() {
		// Docker would make the volume only after the root file system, and each waits for the disk.
		ahead.Go(func() { _ = e.makeVolumes(ctx, host) }) // the container's creation tries too
	}
	b.warnings, err = e.create(ctx, b.name, config, host)
	if ahead.Wait(); err == nil {
		err = droppedThrottle(e.endpoint, b.warnings)
	}
	if err == nil {
		b.link, err = e.attachAndStart(ctx, b.name)
	}
	return err
}

// create makes a container, and the volumes that its mounts describe.
func (e *Engine) create(ctx context.Context, name string, config *container.Config, host *container.HostConfig) (warnings []string, err error) {
	if e.podman {
		e.volumes.RLock()
		defer e.volumes.RUnlock()
		if err := e.readyForPodman(ctx, host); err != nil {
			return nil, err
		}
	}
	created, err := e.api.ContainerCreate(ctx, config, host, nil, nil, name)
	for _, warning := range created.Warnings {
		if !strings.Contains(warning, "forwarding") { // there is no network to forward
			warnings = append(warnings, warning)
		}
	}
	return warnings, err
}

// makeVolumes makes those that a container's mounts describe, unless they exist.
func (e *Engine) makeVolumes(ctx context.Context, host *container.HostConfig) error {
	for _, m := range host.Mounts {
		if options := m.VolumeOptions; options != nil && options.DriverConfig != nil {
			request := volume.CreateOptions{Name: m.Source, Driver: "local", DriverOpts: options.DriverConfig.Options, Labels: options.Labels}
			if _, err := e.api.VolumeCreate(ctx, request); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) attachAndStart(ctx context.Context, name string) (*link, error) {
	attached, err := e.api.ContainerAttach(ctx, name, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil && e.podman { // it sets a container up for an attach, but says what is wrong only at a start
		return nil, cmp.Or(e.api.ContainerStart(ctx, name, container.StartOptions{}), err)
	} else if err != nil {
		return nil, err
	}
	if err := e.api.ContainerStart(ctx, name, container.StartOptions{}); err != nil {
		attached.Close()
		return nil, err
	}
	return &link{Conn: attached.Conn, frames: attached.Reader, cuts: e.line.cuts.Load()}, nil
}

// Collector starts a sandbox that runs nothing, for its guest to read and write
// a stage. It may share the stage with a sandbox that is paused.
func (e *Engine) Collector(ctx context.Context, name, project string, layers sandbox.Layers) (*sandbox.Sandbox, error) {
	info, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	image, err := e.emptyImage(ctx)
	if err != nil {
		return nil, err
	}
	return e.Start(ctx, sandbox.Spec{Name: name, Image: image, Project: project, Layers: layers, Confinement: sandbox.Confinement{User: userOn(info)}})
}

// Freeze pauses or thaws every process in the sandbox.
func (b *box) Freeze(ctx context.Context, frozen bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	info, err := b.engine.describe(ctx)
	switch {
	case err != nil:
		return err
	case !hasCgroups(info):
		return sandbox.ErrNoFreezer
	case frozen:
		return untilFrozen(patience/2, func() error { return b.engine.api.ContainerPause(ctx, b.name) })
	}
	return b.engine.api.ContainerUnpause(ctx, b.name)
}

// untilFrozen tries a pause again for a while. Under cgroup v1 each process must
// get a CPU to be frozen, and on a busy machine runc gives up too soon for that.
func untilFrozen(limit time.Duration, pause func() error) error {
	for began := time.Now(); ; {
		if err := pause(); err == nil || !strings.Contains(err.Error(), "unable to freeze") || time.Since(began) >= limit {
			return err
		}
	}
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
	if b.cuts != b.engine.line.cuts.Load() {
		return false, "" // it may be running still
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ended, failed := b.engine.api.ContainerWait(ctx, b.name, container.WaitConditionNotRunning)
	select {
	case <-ended:
	case <-failed: //nolint:errcheck // the inspection below is still worth trying
	}
	details, err := b.engine.api.ContainerInspect(ctx, b.name)
	return err == nil && (details.State.OOMKilled || b.engine.podman && details.State.ExitCode == wire.GuestOutOfMemory && b.spec.Confinement.Limits.Memory > 0), b.stderr.String()
}

// Remove deletes the container, and its volume unless another uses that.
func (b *box) Remove() error {
	e := b.engine
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	defer cancel()
	if b.link != nil {
		b.Close()
	}
	if b.synced {
		defer e.keeper.release()
	}
	err := e.removeContainer(ctx, b.name)
	if err == nil {
		var unmounted bool
		if unmounted, err = e.removeVolume(ctx, b.at.volume()); unmounted && !b.synced && b.spec.Name != sweeper {
			err = e.sweep(ctx, b.spec.Layers)
		}
	}
	e.unclaim(b.name, err)
	return err
}

func (e *Engine) removeContainer(ctx context.Context, name string) (err error) {
	const tries = 3
	for range tries {
		err = e.api.ContainerRemove(ctx, name, container.RemoveOptions{Force: true, RemoveVolumes: true})
		// Podman fails if the container ends by itself just as it is to be killed.
		if !e.podman || !errdefs.IsInternal(err) {
			break
		}
	}
	if errdefs.IsConflict(err) { // a supervisor that died had begun, and its volume is in use until that is done
		removed, failed := e.api.ContainerWait(ctx, name, container.WaitConditionRemoved)
		select {
		case <-removed:
			err = nil
		case err = <-failed:
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// removeVolume leaves a volume that is in use to the last sandbox on it.
func (e *Engine) removeVolume(ctx context.Context, name string) (removed bool, err error) {
	if e.podman {
		e.volumes.Lock()
		defer e.volumes.Unlock()
	}
	if err := e.api.VolumeRemove(ctx, name, false); !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return err == nil, err
	}
	return false, nil
}
