package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/project"
)

// A fixture is a project, a store and an operator, all in scratch folders.
type fixture struct {
	testing.TB
	base, root, home string
	store            *Store
	options          Options
}

func newFixture(t testing.TB) *fixture {
	base := must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(func() { _ = removeAll(base) })
	f := &fixture{TB: t, base: base, root: base + "/my project, v1: new", home: base + "/home"}
	f.check(os.Mkdir(f.root, 0o755))
	f.write(f.home+"/.gitconfig", "[user]\nname = Ada \\\"L\\\" Byron\nemail = ada@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
	f.options = Options{
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1"},
		UID: os.Getuid(), GID: os.Getgid(),
	}
	f.policy("{}")
	f.reopen()
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) reopen() { f.store = must(Open(f.base + "/store")) }

func (f *fixture) policy(text string) {
	f.options.Policy = must(policy.Compile(policy.Source{Name: "agentgate.yaml", Text: []byte(text)}, policy.Options{}))
}

// path takes a relative path to be the project's.
func (f *fixture) path(name string) string { return expandPath(name, f.root, nil) }

func (f *fixture) write(name, content string) {
	f.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.check(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f *fixture) opts() Options {
	o := f.options
	o.Project = project.At(f.root)
	return o
}

func (f *fixture) take(holder string) *Snapshot {
	f.Helper()
	s, err := f.store.Take(f.Context(), holder, f.opts())
	f.check(err)
	return s
}

// sh runs a script in the project, as the operator.
func (f *fixture) sh(script string) string {
	f.Helper()
	return f.run(f.root, f.options.Env, script)
}

// inside runs a script as a task would: on a copy of the snapshot, with no
// configuration, and with the project and all beside it out of reach.
func (f *fixture) inside(s *Snapshot, script string) string {
	f.Helper()
	dir := f.TempDir() + "/copy"
	f.run("/", nil, fmt.Sprintf("cp -a %q %q", s.Dir, dir))
	f.check(os.Rename(f.base, f.base+".away"))
	defer func() { f.check(os.Rename(f.base+".away", f.base)) }()
	return f.run(dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, script)
}

func (f *fixture) run(dir string, env []string, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (f *fixture) wantNotice(s *Snapshot, words ...string) {
	f.Helper()
	if !slices.ContainsFunc(s.Notices, func(notice string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(notice, word) })
	}) {
		f.Errorf("no notice says %q: %q", words, s.Notices)
	}
}

// describe gives the mode, time and content of everything in dir but git's folders.
func describe(dir string) map[string]string {
	tree := map[string]string{}
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == gitFolder {
			return fs.SkipDir
		}
		info, content := must(entry.Info()), ""
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(path)))
		} else if entry.Type() == fs.ModeSymlink {
			content = must(os.Readlink(path))
		}
		tree[must(filepath.Rel(dir, path))] = fmt.Sprintf("%v %d %q", info.Mode(), info.ModTime().UnixNano(), content)
		return nil
	}))
	return tree
}

// names lists the paths in a snapshot, apart from git's.
func names(s *Snapshot) string {
	return strings.Join(slices.Sorted(maps.Keys(describe(s.Dir)))[1:], " ")
}

func (f *fixture) wantCopy(s *Snapshot) {
	f.Helper()
	if got, want := describe(s.Dir), describe(f.root); !maps.Equal(got, want) {
		f.Errorf("the snapshot is\n%v\nand the project\n%v", got, want)
	}
}

func sameFile(a, b string) bool { return os.SameFile(must(os.Lstat(a)), must(os.Lstat(b))) }

// stored counts the snapshots on disk.
func (f *fixture) stored() int { return len(must(os.ReadDir(f.base+"/store"))) - 1 }
