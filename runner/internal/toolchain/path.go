package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

func (f *finder) showPath() {
	for _, entry := range f.pathEntries() {
		switch resolved := realOrSame(entry); {
		case isWindows(entry), !exists(entry):
		case hostfile.Within(resolved, f.Project):
			// The snapshot has it. A task may have proposed its links, so they
			// can bring in nothing but a manager's installations.
			f.eachLink(resolved, func(target string) { f.showManaged(target) })
		case !f.showPrograms(entry) && !hostfile.Within(resolved, "/run"):
			f.notices = append(f.notices, fmt.Sprintf("%s is on PATH, but the task does not see it: %s", entry, f.whyNot(resolved)))
		}
	}
	for _, name := range locationVariables() {
		if prefix := f.getenv(name); filepath.IsAbs(prefix) && isInstallation(prefix) {
			f.showInstallation(filepath.Clean(prefix))
		}
	}
	if f.onPath("go") {
		f.showGoModules()
	}
	if f.onPath("uv") {
		f.showManager(f.uvPythons())
	}
	if f.onPath("cargo") {
		f.showManager(f.rustup())
		f.showManager(f.cargo())
	}
}

func (f *finder) pathEntries() (entries []string) {
	for _, entry := range filepath.SplitList(f.getenv("PATH")) {
		if entry = filepath.Clean(entry); filepath.IsAbs(entry) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (f *finder) onPath(program string) bool {
	return slices.ContainsFunc(f.pathEntries(), func(entry string) bool { return !isWindows(entry) && exists(entry+"/"+program) })
}

// isWindows reports the folders that WSL adds, whose programs cannot run in a container.
func isWindows(entry string) bool {
	rest, ok := strings.CutPrefix(entry, "/mnt/")
	return ok && strings.IndexByte(rest, '/') == 1
}

func (f *finder) whyNot(source string) string {
	if why := f.refusal(source); why != "" {
		return why
	}
	return "it holds a socket, or agentgate's own files"
}

// showPrograms shows a folder of programs, with what they need in order to run.
func (f *finder) showPrograms(bin string) bool {
	if !f.first("programs", bin) {
		return true
	}
	resolved := realOrSame(bin)
	if isPackaged(resolved) {
		return f.show(bin)
	}
	if holdsSocket(resolved, 1) != "" {
		return false
	}
	if !f.showManaged(bin) && !f.showManaged(resolved) {
		f.showAround(bin)
		f.showAround(resolved)
	}
	if !f.show(bin) {
		return false
	}
	f.guard(resolved)
	f.eachLink(resolved, f.showProgram)
	return true
}

// isPackaged reports the system's own folders of programs, which have too many
// links to follow on every start.
func isPackaged(bin string) bool {
	return !hostfile.Within(bin, "/usr/local") &&
		slices.ContainsFunc(systemFolders(), func(folder string) bool { return hostfile.Within(bin, folder) })
}

// eachLink visits the targets of a folder's links that lead out of sight.
func (f *finder) eachLink(bin string, visit func(target string)) {
	entries, _ := os.ReadDir(bin)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			if target := linkTarget(bin, entry.Name()); target != "" && !f.visible(target) {
				visit(target)
			}
		}
	}
}

func linkTarget(folder, name string) string {
	target, err := os.Readlink(filepath.Join(folder, name))
	if err != nil {
		return ""
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(folder, target)
}

// showProgram shows what a link leads to: its installation, or else only the
// file, since that may lie in another of the operator's projects.
func (f *finder) showProgram(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	folder, name := filepath.Dir(path), filepath.Base(path)
	if !f.showManaged(path) {
		if prefix := installationOf(folder); prefix != "" {
			f.showInstallation(prefix)
		}
	}
	if next := linkTarget(realOrSame(folder), name); next != "" {
		f.showProgram(next) // the chain ends, or Stat would have failed
	}
	f.show(path)
}
