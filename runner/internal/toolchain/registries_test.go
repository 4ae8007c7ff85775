package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// online returns the view of a task that may download, given files by their names and texts.
func online(t testing.TB, env string, files ...string) View {
	h := newHost(t)
	for pair := range slices.Chunk(files, 2) {
		h.check(os.MkdirAll(filepath.Dir(h.long(pair[0])), 0o755))
		h.check(os.WriteFile(h.long(pair[0]), []byte(pair[1]), 0o644))
	}
	o := h.options(env)
	o.Online, o.Image = true, true
	return h.find(o)
}

func TestRegistriesComeFromSettingsAndLockfiles(t *testing.T) {
	for _, c := range []struct {
		name, env       string
		files           []string
		offered, passed string
	}{
		{name: "no manifest", env: "GOPROXY=https://go.example.com"},
		{"go", "GOPROXY=https://go.example.com/a|http://localhost:3000,direct GOSUMDB=off", []string{"~/project/go.mod", "module m"},
			"go.example.com:443 host.agentgate.internal:3000", "GOPROXY=https://go.example.com/a|http://host.agentgate.internal:3000,direct GOSUMDB=off"},
		{"npm, as Windows saves", "", []string{
			"~/project/web/package.json", "{}",
			"~/.npmrc", "\ufeffregistry = https://npm.example.com/\r\n//npm.example.com/:_authToken=secret\r\n",
			"~/project/web/package-lock.json", `"resolved": "https://cdn.example.com/a.tgz", "url": "https://funding.example.com/"`,
		}, "npm.example.com:443 cdn.example.com:443", "npm_config_registry=https://npm.example.com/"},
		{"the project's npm registry wins", "", []string{
			"~/project/package.json", "{}", "~/.npmrc", "registry=https://mine.example.com", "~/project/.npmrc", "registry=https://ours.example.com",
		}, "ours.example.com:443", ""},
		{"python", "", []string{
			"~/project/requirements.txt", "--extra-index-url https://more.example.com/simple\n",
			"~/.config/pip/pip.conf", "[global]\nindex-url = https://py.example.com/simple\n",
		}, "py.example.com:443 more.example.com:443", "PIP_INDEX_URL=https://py.example.com/simple"},
		{"cargo", "", []string{
			"~/project/Cargo.toml", "[package]", "~/.cargo/registry/index/index.example.com-1949cf8c/config.json", `{"dl": "https://dl.example.com/{crate}"}`,
		}, "index.example.com:443 dl.example.com:443", ""},
		{"a lockfile names no machine of the operator's", "", []string{"~/project/Gemfile.lock", "remote: http://localhost:80/\nremote: http://10.0.0.1/\n" +
			"remote: http://[::1]/\nremote: http://0x7f.0x1/\nremote: http://host.agentgate.internal./\nremote: https://*.example.com/\nremote: https://gems.example.com/\n",
		}, "gems.example.com:443", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := online(t, c.env, c.files...)
			if got := strings.ReplaceAll(strings.Join(v.Registries, " "), "GET,HEAD ", ""); got != c.offered {
				t.Errorf("offered %q, want %q", got, c.offered)
			}
			passed := slices.DeleteFunc(v.Env, func(s string) bool { return strings.HasPrefix(s, "HOME=") })
			if got := strings.Join(passed, " "); got != c.passed {
				t.Errorf("passed %q, want %q", got, c.passed)
			}
		})
	}
}

func TestAMirrorWithASecretStaysOutside(t *testing.T) {
	for _, mirror := range []string{"https://me:s3cret@go.example.com", "https://go.example.com/?key=s3cret", "https://go.example.com/s3cretAbCdEfGhIjKl/go", "me:s3cret@go.example.com"} {
		v := online(t, "GOSUMDB=off GOPROXY=https://a.example.com,"+mirror, "~/project/go.mod", "module m")
		if all := strings.Join(slices.Concat(v.Env, v.Registries, v.Notices), " "); strings.Contains(all, "s3cret") || strings.Contains(all, "example.com") {
			t.Errorf("%s gives %s", mirror, all)
		}
	}
}

// The defaults are read from the tools' own files, so the tools are asked whether that still works.
func TestDefaultRegistriesAreThoseOfTheInstalledTools(t *testing.T) {
	for manifest, command := range map[string][]string{"go.mod": {"go", "env", "GOPROXY"}, "package.json": {"npm", "config", "get", "registry"}} {
		path := "PATH=" + os.Getenv("PATH")
		ask := exec.Command(command[0], command[1:]...)
		ask.Dir = t.TempDir()
		ask.Env = []string{path, "HOME=" + ask.Dir, "GOTELEMETRY=off", "NPM_CONFIG_GLOBALCONFIG=" + os.DevNull, "NPM_CONFIG_UPDATE_NOTIFIER=false"}
		out, err := ask.Output()
		if err != nil {
			t.Fatal(err)
		}
		want := "GET,HEAD " + webAddress(listed(strings.TrimSpace(string(out)))[0]).Host + ":443"
		if v := online(t, path, "~/project/"+manifest, "x"); !slices.Contains(v.Registries, want) {
			t.Errorf("%s: %q lacks %q", manifest, v.Registries, want)
		}
	}
	v := online(t, "PATH=~/py/bin", "~/project/pyproject.toml", "x", "~/py/lib/python3.13/site-packages/pip/_internal/models/index.py",
		"\nPyPI = PackageIndex(\"https://py.example.com/\", file_storage_domain=\"files.example.com\")\n")
	if want := []string{"GET,HEAD py.example.com:443", "GET,HEAD files.example.com:443"}; !slices.Equal(v.Registries, want) {
		t.Errorf("pip: %q, want %q", v.Registries, want)
	}
}

func FuzzLockfile(f *testing.F) {
	f.Add("remote: https://a.example.com:1/\nremote: http://[::1]/\nremote: http")
	f.Fuzz(func(t *testing.T, text string) {
		rules := online(t, "", "~/project/Gemfile.lock", text).Registries
		for _, rule := range rules {
			if len(rules) > mostRegistries || strings.ContainsAny(strings.TrimPrefix(rule, "GET,HEAD "), "*/[ ") {
				t.Errorf("offers %q", rules)
			}
		}
	})
}
