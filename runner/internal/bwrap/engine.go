//go:build linux

// Package bwrap makes sandboxes with bubblewrap, which needs no engine and no root.
//
// What an engine would do around a container is done here. A helper process
// prepares what bubblewrap cannot and then becomes it (package launcher), and another
// keeps a task paused (hold.go). An overlay cannot be mounted twice, so a running
// task's stage is read by its own guest, which a pause leaves out.
package bwrap

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// patience bounds a wait for a process that has hung.
const patience = time.Minute

// An Engine is one installation of bubblewrap.
type Engine struct {
	pool *Pool
	path string
	// overlays is set if it can mount a stage itself.
	overlays bool
}

func newEngine(ctx context.Context, pool *Pool, path string) (*Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--help")
	cmd.Env = []string{}
	help, err := cmd.Output()
	if err != nil {
		return nil, runner.NotStarted.Errorf("cannot run bubblewrap at %s: %v", path, err).WithHint(installHint)
	}
	if !bytes.Contains(help, []byte("--as-pid-1")) {
		return nil, runner.NotStarted.Errorf("%s is not bubblewrap, or is too old", path).WithHint(installHint)
	}
	return &Engine{pool: pool, path: path, overlays: bytes.Contains(help, []byte("--overlay-src"))}, nil
}

// Endpoint names the engine for [Pool.Connect].
func (e *Engine) Endpoint() string { return Scheme + e.path }

// Enforces states what a sandbox has on this machine.
func (e *Engine) Enforces(context.Context, string) (sandbox.Statement, error) {
	s := sandbox.Statement{Maker: "bubblewrap", Caveats: map[sandbox.Lock]string{}, Lacks: map[sandbox.Lock]string{
		sandbox.OwnKernel: "it shares this machine's kernel",
		sandbox.Seccomp:   "it cannot load a profile",
		sandbox.AppArmor:  "it cannot load a profile",
		sandbox.SELinux:   "it cannot load a profile",
	}}
	parents := delegated()
	for lock, c := range map[sandbox.Lock]controller{sandbox.CPULimit: cpu, sandbox.MemoryLimit: memory, sandbox.DiskRateLimit: disk} {
		if _, delegated := parents[c]; !delegated {
			s.Lacks[lock] = "no cgroup is delegated to you for that"
		}
	}
	if !parents[disk].unified {
		s.Caveats[sandbox.DiskRateLimit] = sandbox.SyncedWritesOnly
	}
	if !kernelFrom(5, 14) {
		s.Lacks[sandbox.ProcessLimit] = "Linux before 5.14 counts all of a user's processes together"
	}
	return s, nil
}

// Image returns the host's, which is the only one.
func (e *Engine) Image(_ context.Context, name string) (sandbox.Image, error) {
	if name != "" {
		return sandbox.Image{}, runner.NotStarted.Errorf("bubblewrap cannot run the image %s, as it shows only this machine's toolchains", name).
			WithHint("leave out --image, or use a Docker engine")
	}
	return sandbox.Image{ID: "host:" + store.Sum(toolchain.RootTar()).Short(), Host: true}, nil
}

// Env returns the environment of a sandbox's command.
func (e *Engine) Env(spec sandbox.Spec, more ...string) ([]string, error) {
	program, err := e.pool.program()
	return spec.Env(program, more...), err
}

// Collector lends the guest that has the stage mounted, or else starts one.
func (e *Engine) Collector(ctx context.Context, name, project string, layers sandbox.Layers) (*sandbox.Sandbox, error) {
	if b := e.pool.boxOn(layers); b != nil && b.answers() {
		return b.sandbox.Lend(), nil
	}
	return e.Start(ctx, sandbox.Spec{Name: name, Project: project, Layers: layers})
}

// Scrub removes layers. All that bubblewrap leaves in them is the operator's.
func (e *Engine) Scrub(_ context.Context, dir string) error { return sandbox.Layers{Dir: dir}.Remove() }

func kernelFrom(major, minor int) bool {
	var system unix.Utsname
	var has [2]int
	_ = unix.Uname(&system)                                                                 // fails only for a bad pointer
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &has[0], &has[1]) // an odd release counts as old
	return has[0] > major || has[0] == major && has[1] >= minor
}
