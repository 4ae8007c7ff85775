//go:build linux

package bwrap

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// tree stands in for /sys/fs/cgroup. Only a folder with cgroup.procs counts as ours.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFindDelegated(t *testing.T) {
	root := tree(t, map[string]string{
		"cgroup.subtree_control":              "cpu io memory pids",
		"user/cgroup.procs":                   "",
		"user/cgroup.subtree_control":         "cpu memory pids",
		"user/app/cgroup.procs":               "",
		"user/app/cgroup.subtree_control":     "memory pids",
		"user/app/shell/cgroup.procs":         "",
		"user/full/cgroup.procs":              "",
		"user/full/cgroup.subtree_control":    "cpu memory",
		"cpu/mine/cgroup.procs":               "",
		"memory/theirs/memory.limit_in_bytes": "",
	})
	both := func(dir string) cgroups {
		return cgroups{cpu: {filepath.Join(root, dir), true}, memory: {filepath.Join(root, dir), true}}
	}
	for membership, want := range map[string]cgroups{
		"0::/user/app/shell\n":                          both("user"),
		"0::/user/full/shell\n":                         both("user/full"),
		"0::/ssh/session\n":                             {},
		"0::/../user/app\n":                             {},
		"4:memory:/theirs\n2:cpu,cpuacct:/mine\n0::/\n": {cpu: {dir: filepath.Join(root, "cpu/mine")}},
		"": {},
	} {
		if got := findDelegated(membership, root); !maps.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", membership, got, want)
		}
	}
}

func TestUnifiedCgroup(t *testing.T) {
	dir := tree(t, map[string]string{
		"cpu.max": "", "memory.max": "", "memory.swap.max": "", "memory.current": "5000\n",
		"memory.stat": "anon 3000\ninactive_file 1200\n", "memory.events": "oom 3\noom_kill 1\noom_group_kill 0\n",
	})
	g := cgroups{cpu: {dir, true}, memory: {dir, true}}
	if err := g.make(sandbox.Confinement{Limits: store.Limits{CPUs: 1.5, Memory: 1 << 20}}); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"cpu.max": "150000 100000", "memory.max": "1048576", "memory.swap.max": "0"} {
		if got, _ := os.ReadFile(filepath.Join(dir, file)); string(got) != want {
			t.Errorf("%s has %q, want %q", file, got, want)
		}
	}
	if used, _ := g.memoryUsed(); used != 3800 || !g.ranOutOfMemory() {
		t.Errorf("it used %d, and ran out: %v", used, g.ranOutOfMemory())
	}
	if doors := g.doors(); len(doors) != 1 || !strings.HasSuffix(doors[0], "/cgroup.procs") {
		t.Errorf("its doors are %q", doors)
	}
}
