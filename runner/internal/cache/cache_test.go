package cache

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentgate/store"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func begin(t testing.TB, s *Store, key string) *Draft {
	t.Helper()
	d, err := s.Begin(Label{Key: store.Sum([]byte(key))}, Bounds{Bytes: 1 << 20, UID: os.Getuid(), GID: os.Getgid()})
	must(t, err)
	t.Cleanup(d.Discard)
	return d
}

func stream(t testing.TB, headers ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, h := range headers {
		must(t, w.WriteHeader(&h))
		_, err := w.Write(make([]byte, h.Size))
		must(t, err)
	}
	must(t, w.Close())
	return packed.Bytes()
}

func TestUntouchedFilesAreSharedAndNotSent(t *testing.T) {
	lower, merged := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(lower+"/old", make([]byte, 100_000), 0o644), os.Link(lower+"/old", merged+"/old"), os.WriteFile(merged+"/new", []byte("new"), 0o755))
	var packed bytes.Buffer
	must(t, Pack(&packed, merged, lower, t.TempDir()))
	if packed.Len() > 10_000 {
		t.Errorf("the stream has %d bytes", packed.Len())
	}
	s := Open(t.TempDir())
	defer s.Close()
	d := begin(t, s, "key")
	must(t, d.Add(GoBuild, &packed, lower, "."))
	e := s.Commit(t.Context(), d)
	theirs, theirErr := os.Stat(lower + "/old")
	ours, ourErr := os.Stat(e.Dir(0) + "/old")
	fresh, freshErr := os.Stat(e.Dir(0) + "/new")
	must(t, theirErr, ourErr, freshErr)
	if !os.SameFile(theirs, ours) || d.Fresh != 1 || fresh.Mode() != 0o755 || fresh.ModTime().Before(time.Now().AddDate(1, 0, 0)) {
		t.Errorf("shared: %v, fresh: %d, new: %v at %v", os.SameFile(theirs, ours), d.Fresh, fresh.Mode(), fresh.ModTime())
	}
}

func TestABadStreamIsRefused(t *testing.T) {
	outside := t.TempDir()
	lower := filepath.Join(outside, "lower")
	must(t, os.Mkdir(lower, 0o755), os.WriteFile(outside+"/secret", nil, 0o600), os.Symlink("..", lower+"/up"), os.WriteFile(lower+"/shared", nil, 0o644))
	for name, headers := range map[string][]tar.Header{
		"a path that climbs":       {{Name: "../x"}},
		"an absolute path":         {{Name: outside + "/x"}},
		"a write through a link":   {{Name: "out", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "out/x"}},
		"a file past the snapshot": {{Name: "up", Typeflag: tar.TypeDir}, {Name: "up/secret", Typeflag: tar.TypeLink, Linkname: "x"}},
		"a write to a shared file": {{Name: "shared", Typeflag: tar.TypeLink, Linkname: "x"}, {Name: "shared", Size: 1}},
		"a device":                 {{Name: "null", Typeflag: tar.TypeChar}},
		"too much":                 {{Name: "big", Size: 2 << 20}},
	} {
		if begin(t, Open(t.TempDir()), name).Add("folder", bytes.NewReader(stream(t, headers...)), lower, ".") == nil {
			t.Errorf("%s is taken", name)
		}
	}
}

func TestAnEntryIsReplacedWholeAndOutlastsItsUsers(t *testing.T) {
	dir := t.TempDir()
	s := Open(dir)
	commit := func(ctx context.Context, file string) *Entry {
		d := begin(t, s, "key")
		must(t, d.Add("folder", bytes.NewReader(stream(t, tar.Header{Name: file})), dir, "none"))
		return s.Commit(ctx, d)
	}
	first := commit(context.WithoutCancel(t.Context()), "first")
	commit(context.WithoutCancel(t.Context()), "second")
	_, err := os.Stat(first.Dir(0) + "/first")
	must(t, err)
	begin(t, s, "unfinished")
	s.Close()

	e := Open(dir).Use(t.Context(), store.Sum([]byte("key")))
	left, _ := os.ReadDir(dir)
	if _, err := os.Stat(e.Dir(0) + "/second"); err != nil || len(left) != 1 {
		t.Errorf("a new store has %d folders: %v", len(left), err)
	}
	old := time.Now().Add(-keptFor - time.Hour)
	must(t, os.Chtimes(e.labelFile(), old, old))
	if kept := Open(dir).List(); len(kept) > 0 {
		t.Errorf("an old entry stays: %v", kept)
	}
}

func FuzzAdd(f *testing.F) {
	f.Add(stream(f, tar.Header{Name: "a", Typeflag: tar.TypeDir}, tar.Header{Name: "a/b", Typeflag: tar.TypeSymlink, Linkname: "../.."}, tar.Header{Name: "a/c", Size: 3}))
	f.Fuzz(func(t *testing.T, packed []byte) {
		d := begin(t, Open(t.TempDir()), "key")
		_ = d.Add("folder", bytes.NewReader(packed), t.TempDir(), ".")
		if beside, _ := os.ReadDir(d.entry.dir); len(beside) != 1 || d.entry.Size > d.bounds.Bytes {
			t.Errorf("it made %v, of %d bytes", beside, d.entry.Size)
		}
	})
}
