package docker

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
)

// runtimeOf returns the engine's name for a backend's runtime, or "" if it has none.
func runtimeOf(info *system.Info, backend string) string {
	if _, offered := info.Runtimes[backend]; offered && (backend != sandbox.GVisor || isGVisor(info, backend)) {
		return backend
	}
	// The plain name sorts before such as runsc-debug.
	for _, name := range slices.Sorted(maps.Keys(info.Runtimes)) {
		if backend == sandbox.GVisor && isGVisor(info, name) {
			return name
		}
	}
	return ""
}

func isGVisor(info *system.Info, name string) bool {
	runtime := info.Runtimes[name]
	return strings.HasPrefix(path.Base(runtime.Path), "runsc") || strings.Contains(runtime.Type, ".runsc.")
}

// underRuntime amends an engine's statement for the runtime that a backend names.
func underRuntime(s *sandbox.Statement, info *system.Info, backend string) error {
	runtime := info.DefaultRuntime
	if backend != sandbox.Docker {
		if runtime = runtimeOf(info, backend); runtime == "" {
			return missingRuntime(s.Maker, info, backend)
		}
		s.Runtime = runtime
	}
	const ownKernel = "its own kernel answers a task's system calls"
	ignores := "agentgate cannot tell whether that runtime applies a profile"
	switch {
	case isGVisor(info, runtime):
		s.Maker, s.Runtime, ignores = "gVisor", runtime, ownKernel
		s.Lacks[sandbox.SyscallFilter] = ownKernel
		s.Lacks[sandbox.ExecGate] = "its kernel has no seccomp user notification"
	case isPlain(info, runtime):
		s.Lacks[sandbox.OwnKernel] = "a container shares the engine's kernel"
		return nil
	default:
		s.Maker, s.Runtime = "the runtime "+runtime, runtime
		s.Lacks[sandbox.OwnKernel] = "agentgate cannot tell what kernel that runtime gives"
		s.Lacks[sandbox.SyscallFilter] = ignores
	}
	for _, profile := range []sandbox.Lock{sandbox.Seccomp, sandbox.AppArmor, sandbox.SELinux} {
		s.Lacks[profile] = ignores
	}
	return nil
}

// isPlain reports whether a runtime is one that is known to apply all that it is given.
func isPlain(info *system.Info, name string) bool {
	program := path.Base(cmp.Or(info.Runtimes[name].Path, name, "runc"))
	return slices.Contains([]string{"runc", "crun", "docker-runc", "io.containerd.runc.v2", "nvidia-container-runtime"}, program)
}

// fitRuntime moves the limit on processes into gVisor's kernel. Outside it the
// threads that count are gVisor's own, and it would crash for want of one.
func fitRuntime(config *container.Config, host *container.HostConfig, c sandbox.Confinement) {
	const ownThreads, threadsForEach, most = 1024, 32, 1 << 22
	if c.Has(sandbox.OwnKernel) && host.PidsLimit != nil {
		config.Env = append(config.Env, fmt.Sprint(wire.ThreadsVariable, "=", *host.PidsLimit))
		host.PidsLimit = new(min(ownThreads+threadsForEach*min(*host.PidsLimit, most), most))
	}
}

func missingRuntime(engine string, info *system.Info, backend string) error {
	if backend == sandbox.GVisor {
		return runner.NotStarted.Errorf("%s has no gVisor runtime", engine).
			WithHint("install runsc, run `sudo runsc install`, and reload the engine")
	}
	return runner.NotStarted.Errorf("%s has no runtime %q", engine, backend).
		WithHint("--backend takes docker, gvisor, bwrap or one of its runtimes: %s", strings.Join(slices.Sorted(maps.Keys(info.Runtimes)), ", "))
}
