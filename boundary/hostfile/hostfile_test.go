package hostfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holdsOnly(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	if !slices.EqualFunc(entries, want, func(e fs.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder holds %v, want %q", entries, want)
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	check(t, errors.Join(
		os.WriteFile(dir+"/full", make([]byte, 1024), 0o600), os.WriteFile(dir+"/over", make([]byte, 1025), 0o600),
		syscall.Mkfifo(dir+"/fifo", 0o600), os.Mkdir(dir+"/folder", 0o700), os.Symlink("../full", dir+"/folder/out"),
	))
	if data, err := Read(dir+"/folder/out", 1024); err != nil || len(data) != 1024 {
		t.Errorf("read %d bytes: %v", len(data), err)
	}
	for name, want := range map[string]string{
		"over": "it is larger than the fixed limit of 1 KiB", "absent": "no such file or directory",
		"fifo": "it is not a regular file", "folder": "it is not a regular file",
	} {
		_, err := Read(filepath.Join(dir, name), 1024)
		if e, ok := errors.AsType[*fs.PathError](err); !ok || e.Path != filepath.Join(dir, name) || e.Err.Error() != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
	root, err := os.OpenRoot(dir + "/folder")
	check(t, err)
	defer root.Close()
	if _, err := ReadIn(root, "out", 1024); err == nil {
		t.Error("a link led out of the root")
	}
}

func TestReadAllStopsAtTheLimit(t *testing.T) {
	r := strings.NewReader("0123456789")
	if _, err := ReadAll(r, 3); !errors.Is(err, SizeError{3}) || r.Len() != 6 {
		t.Errorf("%d bytes are unread: %v", r.Len(), err)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir, base := t.TempDir(), strings.Repeat("é", 127)
	name := filepath.Join(dir, base)
	check(t, Write(name, []byte("old")))
	failure := errors.New("half way")
	if err := WriteFrom(name, func(w io.Writer) error { return errors.Join(filling([]byte("new"))(w), failure) }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	if data, err := Read(name, 10); string(data) != "old" {
		t.Errorf("it holds %q: %v", data, err)
	}
	if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 {
		t.Errorf("it is %v: %v", info, err)
	}
	holdsOnly(t, dir, base)
}

func TestWritersDoNotMix(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "file")
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			for range 20 {
				err := WriteUnsynced(name, bytes.Repeat([]byte{byte(n)}, (n+1)*1000))
				data, _ := os.ReadFile(name)
				if err != nil || len(data) == 0 || !bytes.Equal(data, bytes.Repeat(data[:1], (int(data[0])+1)*1000)) {
					t.Errorf("it holds %d bytes that nobody wrote: %v", len(data), err)
				}
			}
		})
	}
	writers.Wait()
	holdsOnly(t, dir, "file")
}

func TestRemoveTakesDraftsToo(t *testing.T) {
	dir := t.TempDir()
	check(t, errors.Join(Write(dir+"/a", nil), Write(dir+"/ab", nil), Write(dir+"/"+draftPrefix("a")+"1", nil)))
	check(t, Remove(dir+"/a"))
	holdsOnly(t, dir, "ab")
	if err := Remove(dir + "/a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a second time: %v", err)
	}
}
