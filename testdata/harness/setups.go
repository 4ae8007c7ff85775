package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A setup is one way to make sandboxes, on which the suite of backends runs.
type setup struct {
	name string
	// column is its heading in the manual's table. Several may share one.
	column string
	// needsRoot is set for one that only root can arrange.
	needsRoot bool
	// prepare starts what its scripts share, and returns what puts one of them on it.
	prepare func(*testing.T, *Rig) func(*script)
}

func setups() []setup {
	return []setup{
		{"docker", "docker", false, each(func(*script) {})},
		{"ssh", "synced", false, reaching("ssh")},
		{"podman", "docker", true, reaching("podman")},
		{"rootless", "rootless, no cgroups", true, reaching("rootless")},
		{"podman-rootless", "rootless, no cgroups", true, reaching("podman-rootless")},
		{"gvisor", "gvisor", false, onGVisor},
		{"bwrap", ownColumn(), false, each((*script).onBwrap)},
		{"old-bwrap", ownColumn(), false, each((*script).onOldBwrap)},
		{"bwrap-cgroup", bwrapWithCgroup, true, each((*script).onBwrapWithCgroup)},
		{"bwrap-root", bwrapWithCgroup, true, each(func(s *script) { s.Setenv("AGENTGATE_BACKEND", "bwrap") })},
	}
}

// each is for a set-up whose scripts share nothing.
func each(apply func(*script)) func(*testing.T, *Rig) func(*script) {
	return func(*testing.T, *Rig) func(*script) { return apply }
}

// reaching is for an engine that `reach` starts. A rootless one is the operator's own.
func reaching(kind string) func(*testing.T, *Rig) func(*script) {
	return each(func(s *script) {
		if s.reachEngine([]string{kind}); strings.HasSuffix(kind, "rootless") {
			s.ordinary(nil)
		}
	})
}

// onGVisor starts a private engine, which offers runsc.
func onGVisor(t *testing.T, r *Rig) func(*script) {
	if _, err := exec.LookPath("runsc"); err != nil {
		t.Fatal("gVisor is not installed; `.ci/need runsc` installs it")
	}
	dir, err := os.MkdirTemp("/tmp", "engine") //nolint:usetesting // it holds sockets, so its path must be short
	if err != nil {
		t.Fatal(err)
	}
	private := privateEngine{script: filepath.Join(r.checkout, ".ci", "engine"), dir: dir}
	t.Cleanup(func() {
		if err := private.remove(); err != nil {
			t.Error(err)
		}
	})
	if err := private.start(); err != nil {
		t.Fatal(err)
	}
	e, err := connect(t.Context(), "unix://"+filepath.Join(dir, "docker.sock"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.api.Close() })
	return func(s *script) {
		s.engine = e
		s.Setenv("DOCKER_HOST", e.endpoint)
		s.Setenv("AGENTGATE_BACKEND", "gvisor")
	}
}
