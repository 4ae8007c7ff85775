package docker

import (
	"strings"
	"testing"

	"github.com/docker/docker/api/types/system"

	"agentgate/runner/internal/sandbox"
)

func TestUnderRuntime(t *testing.T) {
	engine := func(usual string, paths map[string]string) *system.Info {
		info := &system.Info{DefaultRuntime: usual, Runtimes: map[string]system.RuntimeWithStatus{}}
		for name, path := range paths {
			info.Runtimes[name] = system.RuntimeWithStatus{Runtime: system.Runtime{Path: path}}
		}
		return info
	}
	offered := map[string]string{"runc": "runc", "safe": "/opt/runsc", "kata": "/opt/kata-runtime"}
	for _, c := range []struct {
		info             *system.Info
		backend, runtime string
		has, lacks       sandbox.Lock
		refusal          string
	}{
		{info: engine("runc", offered), backend: "docker", has: sandbox.Seccomp, lacks: sandbox.OwnKernel},
		{info: engine("runc", offered), backend: "gvisor", runtime: "safe", has: sandbox.OwnKernel, lacks: sandbox.ExecGate},
		{info: engine("safe", offered), backend: "docker", runtime: "safe", has: sandbox.OwnKernel, lacks: sandbox.Seccomp},
		{info: engine("runc", offered), backend: "kata", runtime: "kata", has: sandbox.MemoryLimit, lacks: sandbox.Seccomp},
		{info: engine("runc", map[string]string{"gvisor": "runc"}), backend: "gvisor", refusal: "no gVisor"},
		{info: engine("runc", offered), backend: "other", refusal: `no runtime "other"`},
	} {
		s := sandbox.Statement{Lacks: map[sandbox.Lock]string{}}
		err := underRuntime(&s, c.info, c.backend)
		switch {
		case c.refusal != "":
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want %s", c.backend, err, c.refusal)
			}
		case err != nil || s.Runtime != c.runtime || s.Lacks[c.has] != "" || s.Lacks[c.lacks] == "":
			t.Errorf("%s: got %+v and %v", c.backend, s, err)
		}
	}
}
