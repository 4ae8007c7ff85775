package docker

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"agentgate/runner/internal/depot"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// linger is how long a keeper outlasts its last user, as the next often comes soon.
const linger = 30 * time.Second

// A keeper looks after the container that writes to an engine's depot.
type keeper struct {
	engine *Engine

	mu sync.Mutex
	// running is nil until it is needed.
	running *runningKeeper
	users   int
	idle    *time.Timer
}

type runningKeeper struct {
	*depot.Client
	name string
	// root is the depot's folder, as the engine's own mounts name it.
	root string
	// sameKernel is set if it runs on this machine, and in no virtual one.
	sameKernel bool
}

// use returns a keeper that runs. Unless it fails, the caller must call release.
func (k *keeper) use(ctx context.Context, progress func(string)) (*runningKeeper, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.running != nil && k.running.Closed() {
		k.stop()
	}
	if k.running == nil {
		var err error
		if k.running, err = k.engine.startKeeper(ctx, progress); err != nil {
			return nil, k.engine.explain(err)
		}
	}
	k.users++
	return k.running, nil
}

func (k *keeper) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.users--
	if k.idle != nil {
		k.idle.Stop()
	}
	k.idle = time.AfterFunc(linger, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.users == 0 {
			k.stop()
		}
	})
}

func (k *keeper) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.idle != nil {
		k.idle.Stop()
	}
	k.stop()
}

// stop needs k.mu.
func (k *keeper) stop() {
	if k.running != nil {
		k.running.Close()
		k.engine.removeKeeper(k.running.name)
		k.running = nil
	}
}

func (e *Engine) removeKeeper(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	e.unclaim(name, e.removeContainer(ctx, name))
}

// depotName differs for two endpoints of one engine, as each has a keeper of its own.
func (e *Engine) depotName() string {
	return "agentgate-depot-" + store.Sum([]byte(e.pool.owner+e.pool.machine()+e.endpoint)).Short()
}

func (e *Engine) startKeeper(ctx context.Context, progress func(string)) (_ *runningKeeper, err error) {
	program, err := e.program(ctx)
	if err != nil {
		return nil, err
	}
	image, err := e.emptyImage(ctx)
	if err != nil {
		return nil, err
	}
	name, labels := e.claim("keeper")
	labels[depotLabel] = e.depotName()
	defer func() {
		if err != nil {
			e.removeKeeper(name)
		}
	}()
	// A call that is broken off may still make a container, which nothing would remove.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*patience)
	defer cancel()
	// One whose link dropped may still be running, and a depot has one writer.
	if err := e.reap(steady); err != nil {
		return nil, err
	}
	if err := e.keepDepot(depot.KeptFor); err != nil {
		return nil, err
	}
	made, err := e.api.VolumeCreate(steady, volume.CreateOptions{Name: e.depotName(), Driver: "local", Labels: labels})
	if err != nil {
		return nil, err
	}
	if _, err := e.create(steady, name, keeperConfig(image, program, labels), keeperHost(made.Name)); err != nil {
		return nil, err
	}
	if err := e.sendProgram(ctx, name, program, progress); err != nil {
		return nil, err
	}
	link, err := e.attachAndStart(ctx, name)
	if err != nil {
		return nil, err
	}
	k := &runningKeeper{name: name, root: made.Mountpoint}
	if k.Client, err = depot.NewClient(link, e.line.route.Load().far()); err == nil {
		k.sameKernel, err = k.SameKernel(ctx)
	}
	if err == nil {
		err = e.sweepDepot(ctx, k)
	}
	if err != nil {
		link.Close()
		return nil, fmt.Errorf("the keeper of its stages failed: %w", errors.Join(err, link.lastWords()))
	}
	return k, nil
}

// programPath is where a depot has the program.
func programPath(p sandbox.Program) string { return path.Join(depot.Programs, filepath.Base(p.Dir)) }

func keeperConfig(image sandbox.Image, p sandbox.Program, labels map[string]string) *container.Config {
	var command []string
	for _, word := range p.Command(image) {
		command = append(command, strings.Replace(word, wire.ProgramDir, path.Join(depot.Dir, programPath(p)), 1))
	}
	config := attachable(image.ID, append(command, depot.Role, filepath.Base(p.Dir)), labels)
	config.User = "0:0"
	return config
}

// keeperHost allows just what it takes to give files to a task's user, and to delete them again.
func keeperHost(volume string) *container.HostConfig {
	host := locked()
	host.CapAdd = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER"}
	host.Mounts = []mount.Mount{{Type: mount.TypeVolume, Source: volume, Target: depot.Dir, VolumeOptions: &mount.VolumeOptions{NoCopy: true}}}
	return host
}
