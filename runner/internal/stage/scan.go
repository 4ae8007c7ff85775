package stage

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agentgate/store"
)

func (l local) Scan(ctx context.Context) ([]Item, error) {
	s := scanner{local: l}
	err := s.folder(ctx, "", true, l.upper != "")
	return s.items, err
}

type scanner struct {
	local
	items []Item
}

// folder compares one folder of the merged view with the snapshot's. inLower and
// inUpper say whether those layers have a real folder at that path.
func (s *scanner) folder(ctx context.Context, dir string, inLower, inUpper bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := unlock(filepath.Join(s.root, dir)); err != nil {
		return err
	}
	merged, err := list(s.root, dir, true)
	if err != nil {
		return err
	}
	lower, err := list(s.lower, dir, inLower)
	if err != nil {
		return err
	}
	upper, err := list(s.upper, dir, inUpper)
	if err != nil {
		return err
	}
	for name := range lower {
		if merged[name] == nil {
			s.items = append(s.items, Item{Path: store.Text(path.Join(dir, name)), Type: Absent})
		}
	}
	for name, entry := range merged {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		// What the upper layer lacks is still not the snapshot's own if a
		// folder above it was renamed.
		if upper[name] == nil && same(info, lower[name]) {
			continue
		}
		item, err := s.describe(path.Join(dir, name), info)
		if err != nil {
			return err
		}
		if item.Type == Folder && !isDir(lower[name]) && s.tooDeep(string(item.Path)) {
			item = Item{Path: item.Path, Type: Special}
		}
		s.items = append(s.items, item)
		if item.Type == Folder {
			if err := s.folder(ctx, string(item.Path), isDir(lower[name]), isDir(upper[name])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) describe(name string, info fs.FileInfo) (Item, error) {
	item := Item{Path: store.Text(name), Type: Special}
	switch info.Mode().Type() {
	case 0:
		item.Type, item.Mode, item.Size = File, info.Mode().Perm(), info.Size()
	case fs.ModeDir:
		item.Type, item.Mode = Folder, info.Mode().Perm()
	case fs.ModeSymlink:
		target, err := os.Readlink(filepath.Join(s.root, name))
		item.Type, item.Link = Link, store.Text(target)
		return item, err
	}
	return item, nil
}

// tooDeep reports whether a file in a folder might have no name that fits a path.
// Such a folder is named and left out, so that the rest can still be proposed.
func (s *scanner) tooDeep(dir string) bool {
	const longestName, deepest = 255, 200
	return max(len(s.root), len(s.upper))+len(dir)+longestName+2 >= unix.PathMax || strings.Count(dir, "/") >= deepest
}

// unlock makes a folder readable again if the task took that away.
func unlock(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil || info.Mode()&0o500 == 0o500 {
		return err
	}
	return os.Chmod(dir, info.Mode()|0o500)
}

func list(layer, dir string, exists bool) (map[string]fs.DirEntry, error) {
	if !exists {
		return nil, nil
	}
	f, err := os.Open(filepath.Join(layer, dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	byName := make(map[string]fs.DirEntry, len(entries))
	for _, entry := range entries {
		byName[entry.Name()] = entry
	}
	return byName, err
}

func isDir(entry fs.DirEntry) bool { return entry != nil && entry.IsDir() }

// same reports whether the merged view shows the snapshot's own inode. An
// overlay passes on inode numbers, though not the device's.
func same(merged fs.FileInfo, lower fs.DirEntry) bool {
	if lower == nil {
		return false
	}
	info, err := lower.Info()
	return err == nil && inode(merged) == inode(info) && merged.Mode() == info.Mode() &&
		merged.Size() == info.Size() && merged.ModTime().Equal(info.ModTime())
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
