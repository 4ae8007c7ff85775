package docker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/system"
	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
)

// A sight is what probes have found that an engine sees of this machine.
type sight struct {
	mu sync.Mutex
	// shares is nil until it is known.
	shares *bool
	paths  map[string]bool
}

func (s *sight) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shares, s.paths = nil, nil
}

func offers(info *system.Info, feature string) bool {
	return slices.ContainsFunc(info.SecurityOptions, func(have string) bool { return strings.HasPrefix(have, "name="+feature) })
}

// remapped reports whether a container's users are other users on the engine's machine.
func remapped(info *system.Info) bool { return offers(info, "rootless") || offers(info, "userns") }

// Shares reports whether the engine can mount a stage from this home's own
// folders. Where it cannot, stages are synced to a depot.
func (e *Engine) Shares(ctx context.Context) (bool, error) {
	info, err := e.describe(ctx)
	var name unix.Utsname
	// A virtual machine may be lent the folders, but not so that an overlay can be trusted on them.
	if err != nil || runtime.GOOS != "linux" || remapped(info) || unix.Uname(&name) != nil || unix.ByteSliceToString(name.Release[:]) != info.KernelVersion {
		return false, err
	}
	e.sight.mu.Lock()
	defer e.sight.mu.Unlock()
	if e.sight.shares == nil {
		shares, err := e.mountsOverlay(ctx)
		if err != nil {
			return false, e.explain(err)
		}
		e.sight.shares = &shares
	}
	return *e.sight.shares, nil
}

// mountsOverlay has the engine mount an overlay on new folders of this home, and
// looks here for the folder that the kernel makes when it does.
func (e *Engine) mountsOverlay(ctx context.Context) (bool, error) {
	dir, err := os.MkdirTemp(e.pool.dir, "probe")
	if err != nil {
		return false, err
	}
	layers := sandbox.Layers{Dir: dir, Lower: filepath.Join(dir, "lower")}
	defer layers.Remove() //nolint:errcheck // it holds nothing
	if err := errors.Join(layers.Make(), os.Mkdir(layers.Lower, 0o755)); err != nil {
		return false, err
	}
	var mounted bool
	err = e.probe(ctx, func(labels map[string]string) mount.Mount { return overlay{layers: layers}.mount(probed, labels) }, func(ctx context.Context, name string) error {
		_, err := e.api.ContainerStatPath(ctx, name, probed)
		if e.podman { // it mounts a volume only to start a container, and this one has no program
			err, _ = nil, e.api.ContainerStart(ctx, name, container.StartOptions{})
		}
		made, absent := os.Stat(filepath.Join(layers.Work(), "work"))
		mounted = err == nil && absent == nil && made.Sys().(*syscall.Stat_t).Uid == 0
		if !mounted {
			return e.down(err)
		}
		return nil
	})
	return mounted, err
}

// SeesPrograms reports whether a sandbox with no image of its own can be shown
// this machine's toolchains.
func (e *Engine) SeesPrograms(ctx context.Context) (bool, error) {
	if shares, err := e.Shares(ctx); shares || err != nil || runtime.GOOS != "linux" {
		return shares, err
	}
	return e.sees(ctx, "/usr")
}

// sees reports whether an engine that has a depot can mount a path of this
// machine, for a task to read: it runs on this very kernel, and finds there the same file.
func (e *Engine) sees(ctx context.Context, path string) (bool, error) {
	keeper, err := e.keeper.use(ctx, nil)
	if err != nil {
		return false, err
	}
	defer e.keeper.release()
	ours, absent := os.Stat(path)
	if absent != nil || !keeper.sameKernel || ours.Mode()&0o004 == 0 {
		return false, nil
	}
	e.sight.mu.Lock()
	sees, known := e.sight.paths[path]
	e.sight.mu.Unlock()
	if known {
		return sees, nil
	}
	err = e.probe(ctx, func(map[string]string) mount.Mount { return bind(path, probed) }, func(ctx context.Context, name string) error {
		theirs, err := e.api.ContainerStatPath(ctx, name, probed)
		if err != nil {
			return e.down(err)
		}
		sees = theirs.Mtime.Equal(ours.ModTime()) && theirs.Mode.Perm() == ours.Mode().Perm()
		return nil
	})
	if err != nil {
		return false, e.explain(err)
	}
	e.sight.mu.Lock()
	defer e.sight.mu.Unlock()
	if e.sight.paths == nil {
		e.sight.paths = map[string]bool{}
	}
	e.sight.paths[path] = sees
	return sees, nil
}

// probed is where a probe has its mount.
const probed = "/probed"

// probe makes a container that has one mount and can run nothing, and has it
// looked at. If the engine refuses the mount, there is no look and no error.
func (e *Engine) probe(ctx context.Context, what func(labels map[string]string) mount.Mount, look func(ctx context.Context, name string) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	image, err := e.emptyImage(ctx)
	if err != nil {
		return err
	}
	name, labels := e.claim("probe")
	host := locked()
	tried := what(labels)
	host.Mounts = []mount.Mount{tried}
	if _, err = e.create(ctx, name, attachable(image.ID, []string{"/nothing"}, labels), host); err == nil {
		err = look(ctx, name)
	} else if errdefs.IsInvalidArgument(err) || tried.Type == mount.TypeBind {
		err = e.down(err)
	}
	removal := e.removeContainer(ctx, name)
	if removal == nil && tried.Type == mount.TypeVolume {
		_, removal = e.removeVolume(ctx, tried.Source)
	}
	e.unclaim(name, removal)
	return err
}
