package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A tree reads a snapshot without following links. A snapshot never changes, so
// what was looked up once stays true. One goroutine at a time may look things up.
type tree struct {
	root  string
	infos map[store.Text]fs.FileInfo
	// err is the first failure to read. What failed seems absent, so check it
	// before acting on any answer.
	err error
}

func newTree(root string) *tree { return &tree{root: root, infos: map[store.Text]fs.FileInfo{}} }

func (t *tree) full(p store.Text) string { return filepath.Join(t.root, string(p)) }

func (t *tree) note(err error) {
	if t.err == nil && err != nil {
		t.err = fmt.Errorf("reading the snapshot: %w", err)
	}
}

func (t *tree) isFolder(p store.Text) bool { return p == "" || t.info(p) != nil && t.info(p).IsDir() }

// info returns nil if nothing stands at p, or p lies beyond a link.
func (t *tree) info(p store.Text) fs.FileInfo {
	info, known := t.infos[p]
	if known || !t.isFolder(parent(p)) {
		t.infos[p] = info
		return info
	}
	info, err := os.Lstat(t.full(p))
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG) {
		t.note(err)
	}
	t.infos[p] = info
	return info
}

func (t *tree) item(p store.Text) stage.Item {
	item := stage.Item{Path: p, Type: stage.Special}
	switch info := t.info(p); {
	case info == nil:
		item.Type = stage.Absent
	case info.IsDir():
		item.Type, item.Mode = stage.Folder, info.Mode().Perm()
	case info.Mode().IsRegular():
		item.Type, item.Mode, item.Size = stage.File, info.Mode().Perm(), info.Size()
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(t.full(p))
		t.note(err)
		item.Type, item.Link = stage.Link, store.Text(target)
	}
	return item
}

// children returns the paths directly inside p, in order.
func (t *tree) children(p store.Text) []store.Text {
	if !t.isFolder(p) {
		return nil
	}
	entries, err := os.ReadDir(t.full(p))
	t.note(err)
	paths := make([]store.Text, len(entries))
	for i, entry := range entries {
		paths[i] = join(p, entry.Name())
	}
	return paths
}

// below returns every path beneath p.
func (t *tree) below(p store.Text) []store.Text {
	paths := t.children(p)
	for i := 0; i < len(paths); i++ {
		paths = append(paths, t.children(paths[i])...)
	}
	return paths
}

// version returns what the snapshot holds under a file's or a folder's key.
func (t *tree) version(key store.Text) *version {
	return newVersion(key, t.item(bare(key)), func(context.Context) (io.ReadCloser, error) {
		return os.OpenFile(t.full(key), os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	})
}
