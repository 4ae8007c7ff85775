package docker

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/system"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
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
	if !isGVisor(info, runtime) {
		s.Lacks[sandbox.OwnKernel] = "its runtime is not gVisor"
		return nil
	}
	s.Maker = "gVisor"
	s.Lacks[sandbox.ExecGate] = "its kernel has no seccomp user notification"
	for _, profile := range []sandbox.Lock{sandbox.Seccomp, sandbox.AppArmor, sandbox.SELinux} {
		s.Lacks[profile] = "its kernel ignores the profile"
	}
	return nil
}

func missingRuntime(engine string, info *system.Info, backend string) error {
	if backend == sandbox.GVisor {
		return runner.NotStarted.Errorf("%s has no gVisor runtime", engine).
			WithHint("install runsc, run `sudo runsc install`, and reload the engine")
	}
	return runner.NotStarted.Errorf("%s has no runtime %q", engine, backend).
		WithHint("--backend takes docker, gvisor, bwrap or one of its runtimes: %s", strings.Join(slices.Sorted(maps.Keys(info.Runtimes)), ", "))
}
