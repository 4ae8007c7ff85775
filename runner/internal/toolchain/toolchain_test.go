package toolchain

import (
	"archive/tar"
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentgate/runner"
)

// A host is a made-up home folder. In its methods, ~ stands for that folder.
type host struct {
	testing.TB
	home string
}

// newHost makes programs, or with " -> " links.
func newHost(t testing.TB, files ...string) host {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	h := host{t, dir + "/me"}
	h.check(err)
	for _, file := range append(files, "~/project/file") {
		name, target, isLink := strings.Cut(h.long(file), " -> ")
		h.check(os.MkdirAll(filepath.Dir(name), 0o755))
		if isLink {
			h.check(os.Symlink(target, name))
		} else {
			h.check(os.WriteFile(name, nil, 0o755))
		}
	}
	return h
}

func (h host) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h host) long(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "~/..", filepath.Dir(h.home)), "~", h.home)
}

func (h host) options(env string) Options {
	return Options{Env: strings.Fields(h.long("HOME=~ " + env)), Project: h.home + "/project", Hide: []string{h.home + "/state/agentgate"}}
}

func (h host) find(o Options) View {
	h.Helper()
	v, err := Find(o)
	h.check(err)
	return v
}

// want compares the items that name something in the scratch folder.
func (h host) want(what string, items []string, want string) {
	h.Helper()
	items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !strings.Contains(item, filepath.Dir(h.home)) })
	if got := strings.Join(items, " "); got != h.long(want) {
		h.Errorf("%s:\n got %s\nwant %s", what, strings.ReplaceAll(got, h.home, "~"), want)
	}
}

func mounts(v View) (items []string) {
	for _, m := range v.Mounts {
		items = append(items, strings.TrimSuffix(m.Target+"="+m.Source, "="+m.Target))
	}
	return items
}

func TestInstallations(t *testing.T) {
	for _, c := range []struct {
		name, env, mounts, masks string
		files                    []string
	}{{
		name: "nvm", env: "PATH=~/.nvm/versions/node/v22/bin",
		files:  []string{"~/.nvm/versions/node/v22/bin/node", "~/.nvm/versions/node/v22/include/node/x", "~/.nvm/versions/node/v22/etc/npmrc"},
		mounts: "~/.nvm/versions/node/v22", masks: "~/.nvm/versions/node/v22/etc/npmrc",
	}, {
		name: "fnm", env: "PATH=~/shell/bin",
		files:  []string{"~/fnm/v22/bin/node", "~/fnm/v22/include/node/x", "~/fnm/v22/etc/npmrc", "~/shell -> fnm/v22"},
		mounts: "~/fnm/v22 ~/shell=~/fnm/v22", masks: "~/fnm/v22/etc/npmrc ~/shell/etc/npmrc",
	}, {
		name: "rustup", env: "PATH=~/.cargo/bin",
		files:  []string{"~/.cargo/bin/rustup", "~/.cargo/bin/cargo -> rustup", "~/.cargo/registry/x", "~/.cargo/credentials.toml", "~/.cargo/config.toml", "~/.rustup/x"},
		mounts: "~/.cargo/bin ~/.cargo/registry ~/.rustup",
	}, {
		name: "pyenv", env: "PATH=~/py/shims:~/py/bin PYENV_ROOT=~/py",
		files:  []string{"~/py/shims/python", "~/py/bin/pyenv", "~/py/versions/3.12/pip.conf"},
		mounts: "~/py", masks: "~/py/versions/3.12/pip.conf",
	}, {
		name: "uv and links", env: "PATH=~/.local/bin",
		files: []string{
			"~/.local/bin/ruff -> ../share/uv/tools/ruff/bin/ruff", "~/.local/share/uv/tools/ruff/bin/ruff", "~/.local/share/uv/tools/ruff/pyvenv.cfg",
			"~/.local/share/uv/tools/ruff/bin/python -> ~/.local/share/uv/python/3.13/bin/python", "~/.local/share/uv/python/3.13/bin/python",
			"~/.local/share/keyrings/login", "~/.local/lib/python3/x", "~/.local/include/node/x",
			"~/.local/bin/deploy -> ~/work/bin/deploy", "~/work/bin/deploy", "~/work/lib/x", "~/work/.env",
			"~/.local/bin/mine -> ~/project/file", "~/.local/bin/folder -> ~/work", "~/.local/bin/loop -> loop", "~/.local/bin/gone -> ~/gone",
		},
		mounts: "~/.local/bin ~/.local/include ~/.local/lib ~/.local/share/uv/python ~/.local/share/uv/tools/ruff ~/work/bin/deploy",
	}, {
		name: "asdf", env: "PATH=~/.asdf/shims",
		files:  []string{"~/.asdf/shims/node", "~/.asdf/installs/nodejs/22/etc/npmrc", "~/.tool-versions"},
		mounts: "~/.asdf ~/.tool-versions", masks: "~/.asdf/installs/nodejs/22/etc/npmrc",
	}, {
		name: "conda", env: "PATH=~/conda/condabin",
		files:  []string{"~/conda/condabin/conda", "~/conda/conda-meta/x", "~/conda/.condarc", "~/conda/envs/a/.condarc"},
		mounts: "~/conda", masks: "~/conda/.condarc ~/conda/envs/a/.condarc",
	}, {
		name: "homebrew", env: "PATH=~/../brew/bin",
		files:  []string{"~/../brew/bin/jq -> ../Cellar/jq/bin/jq", "~/../brew/Cellar/jq/bin/jq", "~/../brew/var/postgres/x"},
		mounts: "~/../brew", masks: "~/../brew/var",
	}, {
		name: "sdkman", env: "PATH=~/.sdkman/candidates/java/current/bin",
		files:  []string{"~/.sdkman/candidates/java/21/bin/java", "~/.sdkman/candidates/java/current -> 21", "~/.sdkman/etc/config"},
		mounts: "~/.sdkman/candidates",
	}, {
		name: "go", env: "PATH=~/sdk/go/bin:~/go/bin",
		files:  []string{"~/sdk/go/bin/go", "~/sdk/go/pkg/tool/x", "~/go/bin/gopls", "~/go/pkg/mod/cache/vcs/x", "~/go/src/private/x"},
		mounts: "~/go/bin ~/go/pkg ~/sdk/go", masks: "~/go/pkg/mod/cache/vcs",
	}, {
		name: "the operator's own", env: "PATH=~/bin:~/repo/bin:~/tool/bin",
		files:  []string{"~/bin/x", "~/bin/.env", "~/lib/x", "~/repo/bin/x", "~/repo/lib/x", "~/repo/.git/x", "~/tool/bin/x", "~/tool/lib/x", "~/tool/token"},
		mounts: "~/bin ~/repo/bin ~/tool/bin ~/tool/lib", masks: "~/bin/.env",
	}, {
		name: "the project's", env: "PATH=~/project/.venv/bin VIRTUAL_ENV=~/project/.venv",
		files: []string{
			"~/project/.venv/pyvenv.cfg", "~/project/.venv/bin/python -> ~/.pyenv/versions/3/bin/python", "~/.pyenv/versions/3/bin/python",
			"~/project/.venv/bin/planted -> ~/private/script", "~/private/script",
		},
		mounts: "~/.pyenv",
	}, {
		name: "too wide", env: "PATH=~:~/..:/:/tmp:/proc:/etc:.:~/self:~/state:~/state/agentgate:~/absent GOROOT=~",
		files: []string{"~/pkg/tool/x", "~/self -> .", "~/state/agentgate/x"},
	}} {
		t.Run(c.name, func(t *testing.T) {
			h := newHost(t, c.files...)
			v := h.find(h.options(c.env))
			h.want("mounts", mounts(v), c.mounts)
			h.want("masks", append(v.MaskFiles, v.MaskFolders...), c.masks)
			for _, m := range v.Mounts {
				if slices.Contains([]string{"/", "/tmp", "/proc", "/etc", "/etc/ssl", "/etc/pki"}, m.Source) {
					t.Errorf("%s is mounted", m.Source)
				}
			}
		})
	}
}

func TestEnvironment(t *testing.T) {
	h := newHost(t, "~/go/bin/go", "~/modules/x", "~/.cargo/bin/cargo", "~/.config/go/env")
	h.check(os.WriteFile(h.long("~/.config/go/env"), []byte(h.long("GOPROXY=https://me:secret@example.com\nGOMODCACHE=~/modules\n")), 0o600))
	o := h.options("PATH=~/go/bin:~/.cargo/bin:~ USER=me LC_ALL=C LC_TOKEN=secret TERM=xterm GITHUB_TOKEN=secret JAVA_HOME=~/absent PYENV_VERSION=3")
	v := h.find(o)
	want := "CARGO_HOME=~/.cargo CARGO_NET_OFFLINE=true GOMODCACHE=~/modules GOPROXY=off HOME=~ LC_ALL=C PATH=~/go/bin:~/.cargo/bin:~ PYENV_VERSION=3 TERM=xterm USER=me"
	if got := strings.Join(v.Env, " "); got != h.long(want) {
		t.Errorf("got %s", got)
	}
	h.want("writable", v.Writable, "~/.cargo ~/go")
	h.want("notices", v.Notices, "~ is on PATH, but the task does not see it: it is your home folder")

	o.Image = true
	if v = h.find(o); strings.Join(v.Env, " ") != h.long("HOME=~ LC_ALL=C TERM=xterm USER=me") || len(v.Mounts) > 0 {
		t.Errorf("with an image: %+v", v)
	}
	if v = h.find(Options{}); v.Home != fallbackHome {
		t.Errorf("with no environment: %+v", v)
	}
}

func TestPolicyMounts(t *testing.T) {
	h := newHost(t, "~/sdk/.npmrc", "~/state/agentgate/x", "~/alias -> .", "~/e/deep/x", "~/agent/x", "~/src/app/x", "~/link -> src")
	t.Chdir(h.home)
	socket, err := net.Listen("unix", "e/deep/s")
	h.check(err)
	defer socket.Close()

	o := h.options("SSH_AUTH_SOCK=~/agent/later")
	o.Image, o.Project, o.Mounts = true, h.long("~/src/app"), []string{"~/sdk", "~/state/", "~/link", "../../sdk"}
	v := h.find(o)
	h.want("mounts", mounts(v), "~/sdk ~/src ~/state")
	h.want("masks", append(v.MaskFiles, v.MaskFolders...), "~/sdk/.npmrc ~/state/agentgate")

	for mount, why := range map[string]string{
		"~/absent": "cannot be found", "~": "is your home", "~/alias": "is your home", "~/..": "contains your home", "/": "contains your home",
		"~/e": "socket", "~/e/deep/s": "socket", "~/agent": "socket", "/run": "socket", "/proc/self": "kernel", "/etc": "secrets",
		"~/link/app": "part of the project", "~/state/agentgate": "agentgate's own",
	} {
		o.Mounts = []string{mount}
		_, err := Find(o)
		if e := runner.AsError(err); e.Code != runner.Invalid || !strings.Contains(e.Error(), why) || e.Hint == "" {
			t.Errorf("%s gave %+v, want %q", mount, e, why)
		}
	}
}

func TestRootTar(t *testing.T) {
	if first := RootTar(); !bytes.Equal(first, RootTar()) {
		t.Error("the image is not deterministic")
	}
	h := newHost(t, "~/bin -> usr/bin", "~/lib/x", "~/etc/public", "~/etc/private")
	h.check(os.Chmod(h.long("~/etc/private"), 0o600))
	image := rootTar(strings.Fields(h.long("~/bin ~/lib ~/lib64")), strings.Fields(h.long("~/etc/public ~/etc/private")))
	var entries []string
	archive := tar.NewReader(bytes.NewReader(image))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if name := "/" + header.Name; strings.HasPrefix(name, h.home+"/") {
			entries = append(entries, name+":"+header.FileInfo().Mode().String()[:1]+header.Linkname)
		}
	}
	h.want("entries", entries, "~/bin:Lusr/bin ~/lib:d ~/etc:d ~/etc/public:-")
}

func BenchmarkFind(b *testing.B) {
	o := newHost(b).options("")
	o.Env = append(o.Env, "PATH="+os.Getenv("PATH"))
	for b.Loop() {
		if _, err := Find(o); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnOnlineTaskHasLinksToWhatItsLockfilesName(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	const module, index = "go/pkg/mod/", ".cargo/registry/"
	for name, text := range map[string]string{
		home + "/.cargo/bin/cargo": "", home + "/tools/bin/go": "",
		home + "/" + module + "example.com/!lib@v1.0.0/lib.go":                      "",
		home + "/" + module + "cache/download/example.com/!lib/@v/v1.0.0.ziphash":   "",
		home + "/" + module + "cache/download/example.com/unused/@v/v1.0.0.ziphash": "",
		home + "/" + index + "cache/i/serde-1.0.0.crate":                            "",
		home + "/" + index + "index/i/.cache/se/rd/serde":                           "",
		project + "/api/go.sum": "example.com/Lib v1.0.0 h1:x\r\nexample.com/absent v1.0.0 h1:x\n../../../../tools/bin v1 h1:x\n",
		project + "/Cargo.lock": "version = 4\n\n[[package]]\nname = \"serde\"\nversion = \"1.0.0\"\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	view, err := Find(Options{Env: []string{"HOME=" + home, "PATH=" + home + "/.cargo/bin:" + home + "/tools/bin"}, Project: project, Online: true})
	var links []string
	for _, link := range view.Links {
		links = append(links, strings.TrimPrefix(link.Target, home))
	}
	slices.Sort(links)
	want := "/.cargo-home/registry/cache/i/serde-1.0.0.crate /.cargo-home/registry/index/i/.cache/se/rd/serde " +
		"/.gomodcache/cache/download/example.com/!lib/@v/v1.0.0.ziphash /.gomodcache/example.com/!lib@v1.0.0"
	if env := strings.Join(view.Env, " "); err != nil || strings.Join(links, " ") != want || strings.Contains(env, "GOPROXY") || strings.Contains(env, "OFFLINE") {
		t.Errorf("the links are %q and the environment is %s (%v)", links, env, err)
	}
}
