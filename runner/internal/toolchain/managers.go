package toolchain

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/hostfile"
)

// A manager keeps toolchains in a folder of its own.
type manager struct {
	// variable names root, where that is not the usual one.
	variable, root string
	// parts are what to show of root, if not all: what its tools only read.
	// The rest holds credentials, or has to be writable.
	parts []string
	// installations matches, within root, those that may have credentials of their own.
	installations string
	// versions is the file in the home folder that picks versions.
	versions string
}

func (f *finder) managers() []manager {
	data := f.dataFolder()
	return []manager{
		f.cargo(), f.rustup(), f.uvPythons(),
		f.locate(manager{variable: "PYENV_ROOT", root: f.home + "/.pyenv", installations: "/versions/*"}),
		f.locate(manager{variable: "RBENV_ROOT", root: f.home + "/.rbenv"}),
		f.locate(manager{variable: "NODENV_ROOT", root: f.home + "/.nodenv", installations: "/versions/*"}),
		f.locate(manager{variable: "GOENV_ROOT", root: f.home + "/.goenv"}),
		f.locate(manager{variable: "VOLTA_HOME", root: f.home + "/.volta", installations: "/tools/image/node/*"}),
		f.locate(manager{variable: "ASDF_DATA_DIR", root: f.home + "/.asdf", installations: "/installs/*/*", versions: ".tool-versions"}),
		f.locate(manager{variable: "MISE_DATA_DIR", root: data + "/mise", installations: "/installs/*/*", versions: ".tool-versions"}),
		f.locate(manager{variable: "SDKMAN_DIR", root: f.home + "/.sdkman", parts: []string{"candidates"}}),
		f.locate(manager{variable: "BUN_INSTALL", root: f.home + "/.bun", parts: []string{"bin", "install/global"}}),
		f.locate(manager{variable: "PNPM_HOME", root: data + "/pnpm"}),
		f.locate(manager{variable: "OPAMROOT", root: f.home + "/.opam"}),
		f.locate(manager{root: f.home + "/.ghcup"}),
	}
}

func (f *finder) cargo() manager {
	return f.locate(manager{variable: "CARGO_HOME", root: f.home + "/.cargo", parts: []string{"bin", "registry", "git"}})
}

func (f *finder) rustup() manager {
	return f.locate(manager{variable: "RUSTUP_HOME", root: f.home + "/.rustup"})
}

func (f *finder) uvPythons() manager {
	return f.locate(manager{variable: "UV_PYTHON_INSTALL_DIR", root: f.dataFolder() + "/uv/python", installations: "/*"})
}

func (f *finder) dataFolder() string { return f.folderIn("XDG_DATA_HOME", f.home+"/.local/share") }

func (f *finder) locate(m manager) manager {
	m.root = f.folderIn(m.variable, m.root)
	return m
}

func (f *finder) folderIn(variable, usual string) string {
	if value := f.getenv(variable); variable != "" && filepath.IsAbs(value) {
		return filepath.Clean(value)
	}
	return usual
}

// showManaged shows the manager that keeps path, if one does.
func (f *finder) showManaged(path string) bool {
	for _, m := range f.managers() {
		if hostfile.Within(path, m.root) {
			f.showManager(m)
			return true
		}
	}
	return false
}

func (f *finder) showManager(m manager) {
	if !f.first("manager", m.root) {
		return
	}
	shown := m.parts == nil && f.show(m.root)
	for _, part := range m.parts {
		shown = f.show(filepath.Join(m.root, part)) || shown
	}
	if !shown {
		return
	}
	f.guard(m.root) // all of it is seen if it lies in /usr
	if m.installations != "" {
		f.guardEach(m.root + m.installations)
	}
	if m.versions != "" {
		f.show(filepath.Join(f.home, m.versions))
	}
	if m.variable != "" {
		f.vars[m.variable] = m.root
	}
	if m.variable == "CARGO_HOME" {
		if f.Online {
			f.linkCrates(m.root)
		} else {
			f.vars["CARGO_NET_OFFLINE"] = "true"
		}
		f.secrets = append(f.secrets, m.root+"/config.toml", m.root+"/config")
	}
}

// showGoModules lets Go build from the modules that the host has.
func (f *finder) showGoModules() {
	saved := f.savedGoEnv()
	setting := func(name string) string { return cmp.Or(f.getenv(name), saved[name]) }
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), f.home+"/go"), ":")
	modules := filepath.Clean(cmp.Or(setting("GOMODCACHE"), gopath+"/pkg/mod"))
	if !f.Online {
		f.vars["GOPROXY"] = "off"
	} else if private := setting("GOPRIVATE"); private != "" {
		f.vars["GOPRIVATE"] = private // or the names of private modules would go to the public proxy
	}
	for _, name := range []string{"GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT"} {
		if value := setting(name); value != "" {
			f.vars[name] = value
		}
	}
	if !filepath.IsAbs(modules) || !exists(modules) {
		return
	}
	// Beside the modules is the checksum database, which a downloaded toolchain needs.
	if !f.Online && modules == filepath.Join(gopath, "pkg", "mod") && f.show(filepath.Dir(modules)) {
		f.vars["GOPATH"] = gopath
	}
	if f.show(modules) {
		f.vars["GOMODCACHE"] = modules
		f.secrets = append(f.secrets, modules+"/cache/vcs") // clones, with their addresses
		if f.Online {
			f.linkGoModules(modules)
		}
	}
}

// savedGoEnv reads what `go env -w` wrote. The file is not shown, since a proxy's
// address in it may hold a password.
func (f *finder) savedGoEnv() map[string]string {
	saved := map[string]string{}
	if f.getenv("GOENV") == "off" {
		return saved
	}
	file, err := os.Open(f.folderIn("GOENV", f.folderIn("XDG_CONFIG_HOME", f.home+"/.config")+"/go/env"))
	if err != nil {
		return saved
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		name, value, _ := strings.Cut(lines.Text(), "=")
		saved[name] = value
	}
	return saved
}
