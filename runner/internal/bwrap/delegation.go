//go:build linux

package bwrap

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// delegated returns, for each controller, a cgroup in which this process may make others.
// It is asked anew each time, since systemd turns controllers on and off as its units come and go.
func delegated() cgroups {
	membership, _ := os.ReadFile("/proc/self/cgroup") // a kernel without cgroups has none
	return findDelegated(string(membership), "/sys/fs/cgroup")
}

// findDelegated takes the text of /proc/self/cgroup, and where cgroups are mounted.
func findDelegated(membership, root string) cgroups {
	found := cgroups{}
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 || slices.Contains(strings.Split(fields[2], "/"), "..") {
			continue
		}
		if fields[1] == "" {
			found.addUnified(root, fields[2])
		}
		for _, c := range controllers() {
			if dir := filepath.Join(root, c.legacyName(), fields[2]); slices.Contains(strings.Split(fields[1], ","), c.legacyName()) && ours(dir) {
				found[c] = cgroup{dir: dir}
			}
		}
	}
	return found
}

// addUnified looks upwards, since under cgroup v2 one that holds processes
// passes no controller on. It takes the nearest of those that pass on the most.
func (g cgroups) addUnified(root, own string) {
	most := 0
	for path := filepath.Join("/", own); ; path = filepath.Dir(path) {
		dir := filepath.Join(root, path)
		passed, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control")) // under v1 there is none
		offered := slices.DeleteFunc(controllers(), func(c controller) bool { return !slices.Contains(strings.Fields(string(passed)), string(c)) })
		if len(offered) > most && ours(dir) {
			most = len(offered)
			clear(g)
			for _, c := range offered {
				g[c] = cgroup{dir: dir, unified: true}
			}
		}
		if path == "/" {
			return
		}
	}
}

func ours(dir string) bool {
	return unix.Access(dir, unix.W_OK) == nil && unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) == nil
}
