package change_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/land"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true", "rapid.shrinktime": "5s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// tester is what a test and a property have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// A folder is a project or the merged view of a stage.
type folder struct {
	t   tester
	dir string
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "LC_ALL=C",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
}

func (f folder) sh(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022\n"+script)
	cmd.Dir, cmd.Env = f.dir, environment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// files describes each file and link, and with folders set each folder too.
func (f folder) files(folders bool) map[string]string {
	found := map[string]string{}
	check(f.t, filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path[len(f.dir):], "/")
		switch {
		case err != nil || name == "":
		case name == ".git":
			return filepath.SkipDir
		case info.Mode().IsRegular():
			var data []byte
			data, err = os.ReadFile(path)
			found[name] = fmt.Sprintf("%o %s", info.Mode(), data)
		case !info.IsDir():
			found[name], err = os.Readlink(path)
		case folders:
			found[name] = "folder"
		}
		return err
	}))
	return found
}

type contents struct {
	mu   sync.Mutex
	held map[store.Digest][]byte
}

func (c *contents) Put(r io.Reader) (store.Digest, int64, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return store.Digest{}, 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[store.Sum(data)] = data
	return store.Sum(data), int64(len(data)), nil
}

func (c *contents) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, ok := c.held[d]
	if !ok {
		return nil, store.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// overlay lists what an overlay would: of a plain copy's files, only those that
// are not as they were copied. It notes what is opened, and can tell lies.
type overlay struct {
	stage.Stage
	root, lower string
	lie         func([]stage.Item) []stage.Item

	mu     sync.Mutex
	opened []store.Text
}

func (o *overlay) Scan(ctx context.Context) ([]stage.Item, error) {
	items, err := o.Stage.Scan(ctx)
	items = slices.DeleteFunc(items, func(item stage.Item) bool {
		a, errA := os.Lstat(filepath.Join(o.root, string(item.Path)))
		b, errB := os.Lstat(filepath.Join(o.lower, string(item.Path)))
		return item.Type == stage.File && errA == nil && errB == nil && a.ModTime().Equal(b.ModTime()) &&
			a.Mode() == b.Mode() && sameBytes(o.root, o.lower, item.Path)
	})
	if o.lie != nil {
		items = o.lie(items)
	}
	return items, err
}

// sameBytes reports whether two folders hold p alike, beyond no link.
func sameBytes(a, b string, p store.Text) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(b, string(p)))
	one, errA := os.ReadFile(filepath.Join(a, string(p)))
	other, errB := os.ReadFile(resolved)
	return err == nil && errA == nil && errB == nil && resolved == filepath.Join(b, string(p)) && bytes.Equal(one, other)
}

func (o *overlay) Open(ctx context.Context, p store.Text) (io.ReadCloser, error) {
	o.mu.Lock()
	o.opened = append(o.opened, p)
	o.mu.Unlock()
	return o.Stage.Open(ctx, p)
}

// A rig is a project and one task, with the supervisor's part played by the test.
type rig struct {
	change.Work
	t             tester
	project, task folder
	overlay       *overlay
	contents      *contents
	snapshots     *snapshot.Store
	proposals     store.ProposalID
}

// start makes a project with a script, and a task under the rules.
func start(t *testing.T, rules, script string) *rig {
	t.Helper()
	return startIn(t, t.TempDir(), rules, func(f folder) { f.sh(script) })
}

func startIn(t tester, dir, rules string, fill func(folder)) *rig {
	t.Helper()
	r := &rig{t: t, project: folder{t, filepath.Join(dir, "project")}, task: folder{t, filepath.Join(dir, "task")}}
	check(t, os.Mkdir(r.project.dir, 0o755))
	fill(r.project)
	var err error
	r.Policy, err = policy.Compile(policy.Source{Name: "agentgate.yaml", Text: []byte("version: 1\n" + rules)}, policy.Options{})
	check(t, err)
	r.snapshots, err = snapshot.Open(filepath.Join(dir, "snapshots"))
	check(t, err)
	r.Snapshot = r.take("task")
	check(t, exec.Command("cp", "-a", r.Snapshot.Dir, r.task.dir).Run())
	r.overlay = &overlay{Stage: stage.Local(r.task.dir, r.Snapshot.Dir, ""), root: r.task.dir, lower: r.Snapshot.Dir}
	r.contents = &contents{held: map[store.Digest][]byte{}}
	r.Stage, r.Contents, r.Bases = r.overlay, r.contents, map[store.Text]store.Base{}
	return r
}

func (r *rig) take(holder string) *snapshot.Snapshot {
	r.t.Helper()
	s, err := r.snapshots.Take(r.t.Context(), holder, snapshot.Options{
		Project: project.At(r.project.dir), Policy: r.Policy, Env: environment(), UID: os.Getuid(), GID: os.Getgid(),
	})
	check(r.t, err)
	return s
}

func (r *rig) request(opts change.Options) store.Request {
	r.t.Helper()
	request, err := r.Request(r.t.Context(), opts)
	check(r.t, err)
	return request
}

func (r *rig) change() *store.Change {
	r.t.Helper()
	return r.request(change.Options{}).Change
}

func (r *rig) settle(bases []store.Base) {
	for _, base := range bases {
		r.Bases[base.Path] = base
	}
}

func (r *rig) tree() land.Tree {
	return land.Tree{Root: r.project.dir, Contents: r.contents, Umask: 0o022}
}

func (r *rig) deny(c *store.Change) { r.settle(change.Decided(c, nil)) }

// approve lands a selection, and returns a function that undoes it.
func (r *rig) approve(c *store.Change, picks ...store.Pick) (undo func()) {
	r.t.Helper()
	ctx := r.t.Context()
	chosen, err := land.Chosen(ctx, r.contents, c, picks)
	check(r.t, err)
	landing, err := r.tree().Plan(ctx, chosen)
	check(r.t, err)
	r.proposals++
	id := r.proposals
	check(r.t, r.tree().Apply(ctx, id, landing))
	r.settle(change.Decided(c, chosen))
	return func() {
		r.t.Helper()
		back, err := r.tree().PlanUndo(ctx, landing)
		check(r.t, err)
		check(r.t, r.tree().Apply(ctx, id, back))
		bases, err := change.Undone(ctx, r.contents, r.Bases, chosen)
		check(r.t, err)
		r.settle(bases)
	}
}

func (r *rig) refresh() (store.Refreshed, int) {
	r.t.Helper()
	refreshed, updated, err := r.Refresh(r.t.Context(), r.take("today"))
	check(r.t, err)
	check(r.t, r.snapshots.Release("today"))
	r.settle(refreshed.Bases)
	return refreshed, updated
}

// outline describes a change in a line for each of its parts.
func outline(c *store.Change) []string {
	var lines []string
	for _, f := range c.Files {
		line := fmt.Sprintf("%s %s", f.Status, f.Path)
		if f.From != "" {
			line += " from " + string(f.From)
		}
		if added, removed := f.Counts(); f.Form != store.FormText {
			line += " " + string(f.Form)
		} else if added+removed > 0 {
			line += fmt.Sprintf(" +%d -%d", added, removed)
		}
		if f.Before.IsFile() && f.After.IsFile() && f.Before.Mode != f.After.Mode {
			line += fmt.Sprintf(" %o", f.After.Mode)
		}
		lines = append(lines, line)
	}
	for _, p := range c.NewFolders {
		lines = append(lines, "new "+string(p))
	}
	for _, p := range c.GoneFolders {
		lines = append(lines, "gone "+string(p))
	}
	for _, o := range c.Omitted {
		lines = append(lines, fmt.Sprintf("%s %s %d", o.Why, o.Path, o.Count))
	}
	return lines
}

// expect checks the outline of the task's change, and returns the change.
func (r *rig) expect(want ...string) *store.Change {
	r.t.Helper()
	c := r.change()
	equal(r.t, "the change", outline(c), want)
	return c
}

func equal[T comparable](t tester, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func sameFiles(t tester, what string, got, want map[string]string) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (f folder) prints(script, want string) {
	f.t.Helper()
	if got := f.sh(script); got != want {
		f.t.Fatalf("%s:\n got %q\nwant %q", script, got, want)
	}
}
