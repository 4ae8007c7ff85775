package toolchain

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"agentgate/boundary/textfile"
)

// The registries that a project uses are read, not listed here: from the
// operator's settings, else from the defaults in the tool's own installation,
// and from the project's lockfiles.

func (f *finder) findRegistries() {
	if f.lockfiles("go.mod") != "" {
		f.goRegistries()
	}
	if f.lockfiles("package.json") != "" {
		f.npmRegistries()
	}
	if f.lockfiles("pyproject.toml")+f.lockfiles("requirements.txt")+f.lockfiles("Pipfile")+f.lockfiles("setup.py") != "" {
		f.pythonRegistries()
	}
	if f.lockfiles("Cargo.toml") != "" {
		f.cargoRegistries()
	}
	f.offerLocked("Gemfile.lock", "remote: ")
}

func (f *finder) goRegistries() {
	saved := f.savedGoEnv()
	installed := settings(filepath.Join(cmp.Or(f.getenv("GOROOT"), f.besideProgram("go", "..")), "go.env"))
	own := func(name string) string { return cmp.Or(f.getenv(name), saved[name]) }
	if proxies := own("GOPROXY"); proxies != "" {
		f.passMirrors("GOPROXY", proxies)
	} else {
		f.offerEach(installed["GOPROXY"])
	}
	for _, name := range []string{"GONOSUMDB", "GONOPROXY"} {
		if value := own(name); value != "" {
			f.vars[name] = value
		}
	}
	if database := own("GOSUMDB"); database == "off" {
		f.vars["GOSUMDB"] = database
	} else if installed["GOSUMDB"] != "" {
		f.offerEach("https://" + installed["GOSUMDB"])
	}
}

func (f *finder) npmRegistries() {
	own := settings(f.folderIn("NPM_CONFIG_USERCONFIG", f.home+"/.npmrc"))
	for name, value := range own {
		if strings.HasPrefix(name, "@") && strings.HasSuffix(name, ":registry") {
			f.passMirrors("npm_config_"+name, value)
		}
	}
	// The project's own choice beats the operator's file, but would lose to a variable.
	projects := settings(f.Project + "/.npmrc")["registry"]
	if projects != "" {
		f.offerPublic(projects)
		own["registry"] = ""
	}
	if mirror := cmp.Or(f.getenv("npm_config_registry"), f.getenv("NPM_CONFIG_REGISTRY"), own["registry"]); mirror != "" {
		f.passMirrors("npm_config_registry", mirror)
	} else if projects == "" {
		definitions := f.besideProgram("npm", "../node_modules/@npmcli/config/lib/definitions/definitions.js")
		if found := search(definitions, `Definition\('registry', \{\s*default: '([^']+)'`); found != nil {
			f.offerEach(found[1])
		}
	}
	f.offerLocked("package-lock.json", `"resolved": "`)
	f.offerLocked("yarn.lock", `resolved "`)
	f.offerLocked("pnpm-lock.yaml", "tarball: ")
}

func (f *finder) pythonRegistries() {
	pip := settings(f.folderIn("PIP_CONFIG_FILE", f.folderIn("XDG_CONFIG_HOME", f.home+"/.config")+"/pip/pip.conf"))
	mirror := cmp.Or(f.getenv("PIP_INDEX_URL"), pip["index-url"], settings(f.home + "/.pip/pip.conf")["index-url"])
	f.passMirrors("PIP_INDEX_URL", mirror)
	f.passMirrors("PIP_EXTRA_INDEX_URL", cmp.Or(f.getenv("PIP_EXTRA_INDEX_URL"), pip["extra-index-url"]))
	f.passMirrors("UV_DEFAULT_INDEX", cmp.Or(f.getenv("UV_DEFAULT_INDEX"), f.getenv("UV_INDEX_URL")))
	if mirror == "" {
		f.offerPipsIndex()
	}
	f.offerLocked("uv.lock", `registry = "`, `url = "`)
	f.offerLocked("poetry.lock", `url = "`)
	f.offerLocked("Pipfile.lock", `"url": "`)
	f.offerLocked("requirements.txt", "index-url ", "index-url=", "-i ")
}

func (f *finder) offerPipsIndex() {
	for _, entry := range f.pathEntries() {
		for _, packages := range []string{"/../lib/python3*/*-packages", "/../versions/*/lib/python3*/site-packages"} {
			files, _ := filepath.Glob(filepath.Join(entry, packages, "pip/_internal/models/index.py")) // an odd entry matches nothing
			for _, file := range files {
				if found := search(file, `\nPyPI = PackageIndex\(\s*"([^"]+)",\s*file_storage_domain="([^"]+)"`); found != nil {
					f.offerEach(found[1] + " https://" + found[2])
					return
				}
			}
		}
	}
}

// cargoRegistries goes by the indexes that Cargo has used: each folder is named
// HOST-HASH, and says where its crates are.
func (f *finder) cargoRegistries() {
	folder := f.cargo().root + "/registry/index/"
	indexes, _ := os.ReadDir(folder) // then Cargo has used none
	for _, index := range indexes {
		hash := strings.LastIndex(index.Name(), "-")
		if found := search(folder+index.Name()+"/config.json", `"dl":\s*"([^"{]+)`); found != nil && hash > 0 {
			f.offerPublic("https://" + index.Name()[:hash])
			f.offerPublic(found[1])
		}
	}
}

// besideProgram returns a path relative to the folder that a program on PATH really is in.
func (f *finder) besideProgram(program, path string) string {
	for _, entry := range f.pathEntries() {
		if !isWindows(entry) && exists(entry+"/"+program) {
			return filepath.Join(filepath.Dir(realOrSame(entry+"/"+program)), path)
		}
	}
	return os.DevNull
}

// smallText returns "" for what is not an ordinary text file.
func smallText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	data, _ = textfile.Decode(data)
	return string(data)
}

func search(path, pattern string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(smallText(path))
}

// settings reads lines of NAME = VALUE, in whatever section they stand.
func settings(path string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(smallText(path)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return values
}

// webAddress returns nil for anything but an HTTP or HTTPS address.
func webAddress(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}
