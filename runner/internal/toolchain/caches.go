package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// A task that can download needs caches that it can write, and the host's are
// read-only. So it gets empty ones, with a link to each package that the
// project's lockfiles name and the host has.

// lockfiles returns the text of those of one name in the project and its first few subfolders.
func (f *finder) lockfiles(name string) (text string) {
	const mostFolders, mostBytes = 40, 4 << 20
	folders := []string{f.Project}
	entries, _ := os.ReadDir(f.Project) // then there is nothing to link
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' && len(folders) <= mostFolders {
			folders = append(folders, filepath.Join(f.Project, entry.Name()))
		}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && int64(len(text))+info.Size() <= mostBytes {
			data, _ := os.ReadFile(path)
			text += string(data) + "\n"
		}
	}
	return text
}

// link makes a path below the host's cache appear below the task's, if it exists.
func (f *finder) link(hosts, tasks, path string) bool {
	if !filepath.IsLocal(path) || !exists(filepath.Join(hosts, path)) {
		return false
	}
	if f.first("link", filepath.Join(tasks, path)) {
		f.links = append(f.links, Mount{filepath.Join(hosts, path), filepath.Join(tasks, path)})
	}
	return true
}

func (f *finder) linkGoModules(hosts string) {
	tasks := f.home + "/.gomodcache"
	f.vars["GOMODCACHE"] = tasks
	linkModule := func(module, version string) {
		download := "cache/download/" + module + "/@v/" + version
		if f.link(hosts, tasks, download+".ziphash") {
			f.link(hosts, tasks, download+".zip")
			f.link(hosts, tasks, module+"@"+version)
		}
	}
	for line := range strings.Lines(f.lockfiles("go.sum") + f.lockfiles("go.work.sum")) {
		fields := strings.Fields(escapeCapitals(line))
		if len(fields) != 3 {
			continue
		}
		if version, manifest := strings.CutSuffix(fields[1], "/go.mod"); !manifest {
			linkModule(fields[0], version)
		} else if download := "cache/download/" + fields[0] + "/@v/" + version; f.link(hosts, tasks, download+".mod") {
			f.link(hosts, tasks, download+".info")
		}
	}
	// A downloaded toolchain is in no go.sum, and is checked against the checksum database.
	toolchains, _ := os.ReadDir(hosts + "/golang.org")
	for _, entry := range toolchains {
		if version, ok := strings.CutPrefix(entry.Name(), "toolchain@"); ok {
			linkModule("golang.org/toolchain", version)
			f.link(hosts, tasks, "cache/download/sumdb")
		}
	}
}

// escapeCapitals spells a module as its cache does.
func escapeCapitals(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(r))
	}
	return escaped.String()
}

func (f *finder) linkCrates(hosts string) {
	tasks := f.home + "/.cargo-home"
	f.vars["CARGO_HOME"] = tasks
	indexes, _ := os.ReadDir(hosts + "/registry/index") // then there is nothing to link
	name := ""
	for line := range strings.Lines(f.lockfiles("Cargo.lock")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		switch value = strings.Trim(value, `"`); {
		case key == "name":
			name = value
		case key == "source" && strings.HasPrefix(value, "git+"):
			f.link(hosts, tasks, "git")
		case key == "version" && name != "":
			for _, index := range indexes {
				f.link(hosts, tasks, "registry/cache/"+index.Name()+"/"+name+"-"+value+".crate")
				if f.link(hosts, tasks, "registry/index/"+index.Name()+"/.cache/"+indexPath(strings.ToLower(name))) {
					f.link(hosts, tasks, "registry/index/"+index.Name()+"/config.json")
				}
			}
		}
	}
}

// indexPath returns where a registry's index keeps a crate.
func indexPath(name string) string {
	switch len(name) {
	case 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}
