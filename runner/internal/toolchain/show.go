package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

// show mounts a path that a tool needs, if it exists and may be shown.
func (f *finder) show(path string) bool {
	if f.visible(path) && f.visible(realOrSame(path)) {
		return exists(path)
	}
	source, err := filepath.EvalSymlinks(path)
	if err != nil || f.refusal(source) != "" || f.holdsHidden(source) {
		return false
	}
	f.mount(source, path)
	return true
}

// mount shows source at its real path, where links lead, and also under the
// name by which it was found.
func (f *finder) mount(source, name string) {
	if !f.visible(source) {
		f.mounts = append(f.mounts, Mount{source, source})
	}
	// The project's own mount would not cover it under another name.
	if !f.visible(name) && !hostfile.Within(f.Project, source) && !hostfile.Within(name, f.Project) && !hostfile.Within(f.home, name) {
		f.mounts = append(f.mounts, Mount{source, name})
	}
}

// visible reports whether a path lies in a mount, or beyond one of the root's links.
func (f *finder) visible(path string) bool {
	if !f.Image && slices.ContainsFunc(systemFolders(), func(folder string) bool { return hostfile.Within(path, folder) }) {
		return true
	}
	return slices.ContainsFunc(f.mounts, func(m Mount) bool { return hostfile.Within(path, m.Target) })
}

// refusal says why a real path must never be mounted, if so.
func (f *finder) refusal(source string) string {
	within := func(folder string) bool { return hostfile.Within(source, folder) }
	system := strings.TrimPrefix(source, "/private") // where a Mac keeps /etc, /tmp and /var
	switch {
	case source == f.realHome:
		return "it is your home folder"
	case source == "/" || hostfile.Within(f.realHome, source):
		return "it contains your home folder"
	case within(f.Project):
		return "it is part of the project, which a task sees only as a snapshot"
	case slices.ContainsFunc(f.hidden, within):
		return "it is agentgate's own"
	case slices.ContainsFunc([]string{"/proc", "/sys", "/dev"}, within):
		return "it is the kernel's"
	case system == "/etc", source == "/private":
		return "it holds the machine's secrets"
	case within("/run") && !within("/run/media"), within("/private/var/run"), slices.Contains([]string{"/tmp", "/var", "/var/tmp", "/var/lib"}, system):
		return "it holds sockets, through which a task could act outside its sandbox"
	}
	return ""
}

func (f *finder) holdsHidden(source string) bool {
	return slices.ContainsFunc(f.hidden, func(hidden string) bool { return hostfile.Within(hidden, source) })
}

// outermost orders mounts, and drops those that another makes needless.
func outermost(mounts []Mount) (kept []Mount) {
	slices.SortStableFunc(mounts, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	for _, m := range mounts {
		if !slices.ContainsFunc(kept, func(outer Mount) bool { return hostfile.Within(m.Target, outer.Target) }) {
			kept = append(kept, m)
		}
	}
	return kept
}

// between lists the folders below home that lead to mounts.
func between(home string, mounts []Mount) (folders []string) {
	for _, m := range mounts {
		for folder := filepath.Dir(m.Target); folder != home && hostfile.Within(folder, home); folder = filepath.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func realOrSame(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
