package diff_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/runner/diff"
	"agentgate/store"
)

type contents map[store.Digest][]byte

func (c contents) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	data, ok := c[d]
	if !ok {
		return nil, store.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (c contents) file(data []byte, mode fs.FileMode) store.Entry {
	c[store.Sum(data)] = data
	return store.Entry{Content: store.Sum(data), Size: int64(len(data)), Mode: mode}
}

func (c contents) draw(t *rapid.T, like store.Entry) store.Entry {
	mode := rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(t, "mode")
	switch rapid.SampledFrom([]string{"edit", "text", "same", "empty", "binary", "link"}).Draw(t, "kind") {
	case "edit":
		return c.file(edited(t, c[like.Content], anyLine()), mode)
	case "text":
		return c.file(text().Draw(t, "text"), mode)
	case "same":
		return c.file(c[like.Content], mode)
	case "binary":
		return c.file(append(rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "bytes"), 0), mode)
	case "link":
		return store.Entry{Link: rapid.SampledFrom([]store.Text{"x", "../x y", "two\nlines"}).Draw(t, "target")}
	}
	return c.file(nil, mode)
}

func (c contents) describe(f store.File) store.File {
	before, after := c[f.Before.Content], c[f.After.Content]
	switch {
	case f.Before.IsLink() || f.After.IsLink():
		f.Form = store.FormLink
	case !diff.IsText(before) || !diff.IsText(after):
		f.Form = store.FormBinary
	case len(after) > 100:
		f.Form = store.FormLarge
	default:
		f.Form, f.Hunks = store.FormText, diff.Hunks(before, after)
	}
	return f
}

func (c contents) write(dir string, tree map[store.Text]store.Entry) (err error) {
	for name, e := range tree {
		path := filepath.Join(dir, string(name))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755))
		if e.IsLink() {
			err = errors.Join(err, os.Symlink(string(e.Link), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, c[e.Content], e.Mode))
		}
	}
	return err
}

func (c contents) read(dir string) (map[store.Text]store.Entry, error) {
	tree := map[store.Text]store.Entry{}
	return tree, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		name := store.Text(path[len(dir)+1:])
		if target, err := os.Readlink(path); err == nil {
			tree[name] = store.Entry{Link: store.Text(target)}
			return nil
		}
		data, err := os.ReadFile(path)
		tree[name] = c.file(data, 0o644|info.Mode()&0o100>>6*0o111)
		return err
	})
}

func TestGitAppliesPatches(t *testing.T) {
	names := []store.Text{"a", "d/e", "with space", "b/a b/c", `q"uo\te`, "-dash", "café", "new\nline", "tab\t ", "\xff", "end ", "end2 /f"}
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		held := contents{}
		before, after := map[store.Text]store.Entry{}, map[store.Text]store.Entry{}
		var c store.Change
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 5, rapid.ID).Draw(t, "names") {
			f := store.File{Path: name, Status: rapid.SampledFrom([]store.Status{store.Modified, store.Renamed, store.Added, store.Deleted}).Draw(t, "status")}
			if f.Status != store.Added {
				f.Before = held.draw(t, held.file(text().Draw(t, "old"), 0))
				before[name] = f.Before
			}
			if f.Status == store.Renamed {
				f.From, f.Path = name, name+rapid.SampledFrom([]store.Text{"2", " é", "/below"}).Draw(t, "suffix")
			}
			if f.Status != store.Deleted {
				f.After = held.draw(t, f.Before)
				after[f.Path] = f.After
			}
			c.Files = append(c.Files, held.describe(f))
		}
		slices.SortFunc(c.Files, func(a, b store.File) int { return strings.Compare(string(a.Path), string(b.Path)) })

		var patch bytes.Buffer
		dir := tempDir()
		if err := errors.Join(held.write(dir, before), diff.Patch(t.Context(), &patch, held, &c)); err != nil {
			t.Fatal(err)
		}
		apply := git(dir, "apply", "--allow-empty")
		apply.Stdin = bytes.NewReader(patch.Bytes())
		if out, err := apply.CombinedOutput(); err != nil {
			t.Fatalf("git apply: %v\n%s\n%s", err, out, &patch)
		}
		if got, err := held.read(dir); err != nil || !maps.Equal(got, after) {
			t.Fatalf("got %v, %v, want %v from\n%s", got, err, after, &patch)
		}
	})
}

func TestPatchPutsAFolderWhereALinkWas(t *testing.T) {
	held, dir := contents{}, t.TempDir()
	link, file := store.Entry{Link: "x"}, held.file([]byte("a\n"), 0o644)
	c := &store.Change{Files: []store.File{
		held.describe(store.File{Path: "l/a", After: file}),
		held.describe(store.File{Path: "moved", From: "l", Before: link, After: link}),
	}}
	var patch bytes.Buffer
	if err := errors.Join(held.write(dir, map[store.Text]store.Entry{"l": link}), diff.Patch(t.Context(), &patch, held, c)); err != nil {
		t.Fatal(err)
	}
	apply := git(dir, "apply")
	apply.Stdin = &patch
	out, _ := apply.CombinedOutput()
	if got, err := held.read(dir); err != nil || !maps.Equal(got, map[store.Text]store.Entry{"l/a": file, "moved": link}) {
		t.Errorf("got %v, %v\n%s", got, err, out)
	}
}

func TestPatchIsWhatGitWrites(t *testing.T) {
	held, dir := contents{}, t.TempDir()
	f := held.describe(store.File{Path: "a b", Before: held.file([]byte("1\n2\n3\n4\n5"), 0o644), After: held.file([]byte("1\n2\n3\n4\n5\n6\n"), 0o755)})
	if err := held.write(dir, map[store.Text]store.Entry{"a/a b": f.Before, "b/a b": f.After}); err != nil {
		t.Fatal(err)
	}
	want, _ := git(dir, "diff", "--no-index", "--no-prefix", "--full-index", "a/a b", "b/a b").Output() // exits 1 on a difference
	var got bytes.Buffer
	if err := diff.Patch(t.Context(), &got, held, &store.Change{Files: []store.File{f}}); err != nil || got.String() != string(want) {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
	}
}

func TestPatchReportsMissingContent(t *testing.T) {
	c := &store.Change{Files: []store.File{{Path: "a", After: contents{}.file([]byte("a"), 0o644)}}}
	if err := diff.Patch(t.Context(), io.Discard, contents{}, c); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

// noise is content of this size that is held nowhere.
type noise int64

func (n noise) Content(context.Context, store.Digest) (io.ReadCloser, error) {
	return io.NopCloser(io.LimitReader(rand.NewChaCha8([32]byte{}), int64(n))), nil
}

func TestBinaryPatchIsStreamed(t *testing.T) {
	allocated := func(size int64) uint64 {
		c := &store.Change{Files: []store.File{{Path: "big", Form: store.FormLarge, After: store.Entry{Content: store.Digest{1}, Size: size}}}}
		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		if err := diff.Patch(t.Context(), io.Discard, noise(size), c); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&end)
		return end.TotalAlloc - start.TotalAlloc
	}
	if small, large := allocated(1<<10), allocated(4<<20); large > small+1<<20 {
		t.Errorf("4 MiB took %d bytes of memory, and 1 KiB took %d", large, small)
	}
}
