package land

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
)

// A node is what a test has at a path.
type node struct {
	data string // a file's content or a link's target
	mode fs.FileMode
}

func (n node) String() string { return fmt.Sprintf("%v %q", n.mode, n.data) }

func file(data string) node                   { return node{data, 0o644} }
func link(target string) node                 { return node{target, fs.ModeSymlink} }
func folder(mode fs.FileMode) node            { return node{"", fs.ModeDir | mode} }
func (n node) withMode(mode fs.FileMode) node { return node{n.data, mode} }

var fifo = node{"", fs.ModeNamedPipe | 0o644}

// files describes a tree. Parents that it leaves out are folders of mode 0755.
type files map[string]node

func (f files) complete() files {
	all := files{}
	for p := range f {
		for parent := range parents(p) {
			all[parent] = folder(0o755)
		}
	}
	maps.Copy(all, f)
	return all
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// numbered returns twenty lines, of which pairs of a number and a text replace some.
func numbered(edits ...string) node {
	text := "\n"
	for i := range 20 {
		text += fmt.Sprintln(i + 1)
	}
	for pair := range slices.Chunk(edits, 2) {
		text = strings.Replace(text, "\n"+pair[0]+"\n", "\n"+pair[1]+"\n", 1)
	}
	return file(text[1:])
}

// shelf stores content in a folder, where a second process can find it.
type shelf string

func (s shelf) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	return os.Open(filepath.Join(string(s), d.String()))
}

func (s shelf) Put(r io.Reader) (store.Digest, int64, error) {
	f, err := os.CreateTemp(string(s), "")
	if err != nil {
		return store.Digest{}, 0, err
	}
	defer f.Close()
	h := sha256.New()
	size, err := io.Copy(io.MultiWriter(f, h), r)
	if err != nil {
		return store.Digest{}, 0, err
	}
	d := store.Digest(h.Sum(nil))
	return d, size, os.Rename(f.Name(), filepath.Join(string(s), d.String()))
}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// A fixture is a project on disk.
type fixture struct {
	Tree
	t tester
}

func newFixture(t testing.TB, tree files) fixture { return fixtureIn(t, t.TempDir(), tree) }

func fixtureIn(t tester, dir string, tree files) fixture {
	f := fixture{Tree{Root: filepath.Join(dir, "a project"), Contents: shelf(filepath.Join(dir, "shelf")), Umask: 0o022}, t}
	f.must(os.MkdirAll(f.Root, 0o755))
	f.must(os.MkdirAll(filepath.Join(dir, "shelf"), 0o755))
	f.write(tree)
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("unexpected error: %v", err)
	}
}

func (f fixture) at(p string) string { return filepath.Join(f.Root, p) }

// write adds to the project, replacing files in place as an editor might.
func (f fixture) write(tree files) {
	f.t.Helper()
	all := tree.complete()
	for _, p := range slices.Sorted(maps.Keys(all)) {
		switch n := all[p]; n.mode.Type() {
		case fs.ModeSymlink:
			f.must(os.Symlink(n.data, f.at(p)))
			continue
		case fs.ModeDir:
			if _, given := tree[p]; os.Mkdir(f.at(p), 0o755) != nil && !given {
				continue
			}
		case fs.ModeNamedPipe:
			f.must(syscall.Mkfifo(f.at(p), 0o644))
		default:
			f.must(os.WriteFile(f.at(p), []byte(n.data), 0o644))
		}
		f.must(os.Chmod(f.at(p), all[p].mode&^fs.ModeType))
	}
}

// read returns all that the project holds outside .git.
func (f fixture) read() files {
	f.t.Helper()
	tree := files{}
	f.must(filepath.Walk(f.Root, func(name string, info fs.FileInfo, err error) error {
		if err != nil || name == f.Root {
			return err
		}
		n := node{mode: info.Mode()}
		switch {
		case info.Name() == ".git" && info.IsDir():
			return fs.SkipDir
		case info.Name() == ".git":
			return nil
		case info.Mode().IsRegular():
			var data []byte
			data, err = os.ReadFile(name)
			n.data = string(data)
		case info.Mode().Type() == fs.ModeSymlink:
			n.data, err = os.Readlink(name)
			n.mode = fs.ModeSymlink
		}
		tree[name[len(f.Root)+1:]] = n
		return err
	}))
	return tree
}

func (f fixture) holds(want files) {
	f.t.Helper()
	got, want := f.read(), want.complete()
	var report strings.Builder
	for _, p := range slices.Sorted(maps.Keys(got.with(want))) {
		if g, ok := got[p]; !ok {
			fmt.Fprintf(&report, "\n%q is missing", p)
		} else if w, ok := want[p]; !ok || g != w {
			fmt.Fprintf(&report, "\n%q: got %.200v, want %.200v", p, g, w)
		}
	}
	if report.Len() > 0 {
		f.t.Fatalf("the project is wrong:%s", &report)
	}
}

func (f fixture) entry(n node, exists bool) store.Entry {
	switch {
	case !exists || n.mode.IsDir():
		return store.Entry{}
	case n.mode == fs.ModeSymlink:
		return store.Entry{Link: store.Text(n.data)}
	}
	d, size, err := f.Contents.Put(strings.NewReader(n.data))
	f.must(err)
	return store.Entry{Content: d, Size: size, Mode: n.mode}
}

// change returns the change from before to after. Renames are pairs of an old
// and a new path.
func (f fixture) change(before, after files, renames ...string) *store.Change {
	before, after = before.complete(), after.complete()
	sources, moved := map[string]string{}, pathSet{}
	for pair := range slices.Chunk(renames, 2) {
		sources[pair[1]], moved[pair[0]] = pair[0], true
	}
	c := &store.Change{}
	for _, p := range slices.Sorted(maps.Keys(before.with(after))) {
		if was, is := before[p].mode.IsDir(), after[p].mode.IsDir(); was && !is {
			c.GoneFolders = append(c.GoneFolders, store.Text(p))
		} else if is && !was && !slices.ContainsFunc(slices.Collect(maps.Keys(after)), func(q string) bool { return strings.HasPrefix(q, p+"/") }) {
			c.NewFolders = append(c.NewFolders, store.Text(p))
		}
		old, hasOld := before[p]
		if sources[p] != "" {
			old, hasOld = before[sources[p]], true
		}
		now, hasNow := after[p]
		file := store.File{Path: store.Text(p), From: store.Text(sources[p]), Before: f.entry(old, hasOld), After: f.entry(now, hasNow)}
		switch {
		case file.From != "":
			file.Status = store.Renamed
		case file.Before == file.After || moved[p]:
			continue
		case !file.Before.Exists():
			file.Status = store.Added
		case !file.After.Exists():
			file.Status = store.Deleted
		default:
			file.Status = store.Modified
		}
		switch {
		case file.Before.IsLink() || file.After.IsLink():
			file.Form = store.FormLink
		case !diff.IsText([]byte(old.data)) || !diff.IsText([]byte(now.data)):
			file.Form = store.FormBinary
		default:
			file.Form, file.Hunks = store.FormText, diff.Hunks([]byte(old.data), []byte(now.data))
		}
		c.Files = append(c.Files, file)
	}
	return c
}

func (f fixture) planned(c *store.Change) store.Landing {
	f.t.Helper()
	l, err := f.Plan(f.t.Context(), c)
	f.must(err)
	return l
}

func (f fixture) approve(c *store.Change) store.Landing {
	f.t.Helper()
	l := f.planned(c)
	f.must(f.Apply(f.t.Context(), 7, l))
	return l
}

func (f fixture) undo(applied store.Landing) {
	f.t.Helper()
	l, err := f.PlanUndo(f.t.Context(), applied)
	f.must(err)
	f.must(f.Apply(f.t.Context(), 7, l))
}

// wantError checks err's code, and that its message and hint hold text.
func wantError(t tester, err error, code runner.Code, text string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s with %q", code, text)
	}
	e := runner.AsError(err)
	if said := string(e.Message + "\nhint: " + e.Hint); e.Code != code || !strings.Contains(said, text) {
		t.Fatalf("got %s: %s\nwant %s with %q", e.Code, said, code, text)
	}
}
