package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"agentgate/store"
)

// Local returns the stage whose merged view is the folder root, over the
// snapshot lower. Without an upper layer to say where to look, all of root is
// compared. Nothing else may write to root while the stage is in use.
func Local(root, lower, upper string) Stage { return local{root, lower, upper} }

type local struct{ root, lower, upper string }

func (l local) Open(_ context.Context, name store.Text) (io.ReadCloser, error) {
	full, err := l.reach(string(name), false)
	if err != nil {
		return nil, err
	}
	info, err := os.Lstat(full)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	if info.Mode()&0o400 == 0 {
		// The task's files are this user's, so a mode cannot hide one.
		if err := os.Chmod(full, info.Mode()|0o400); err != nil {
			return nil, err
		}
		defer func() { _ = os.Chmod(full, info.Mode()) }() // at worst it stays readable
	}
	return os.OpenFile(full, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

func (l local) Write(_ context.Context, item Item, content io.Reader) error {
	full, err := l.reach(string(item.Path), item.Type != Absent)
	if item.Type == Absent {
		if err == nil {
			err = os.Remove(full)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTEMPTY) {
			return nil
		}
	}
	if err != nil || item.Type == Absent {
		return err
	}
	if item.Type == Folder {
		return makeFolder(full)
	}
	// The new file is whole before the old one goes, so a failure loses nothing.
	temp := filepath.Join(filepath.Dir(full), ".agentgate-"+store.Sum([]byte(full)).Short())
	defer os.Remove(temp) //nolint:errcheck // it is gone after the rename
	if err := create(temp, item, content); err != nil {
		return err
	}
	if isFolder(full) {
		if err := os.RemoveAll(full); err != nil {
			return err
		}
	}
	return os.Rename(temp, full)
}

func create(name string, item Item, content io.Reader) error {
	if item.Type == Link {
		return os.Symlink(string(item.Link), name)
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Chmod(item.Mode.Perm()), f.Close())
}

// reach returns the full name of a path whose parents are all real folders. With
// build set it makes them so.
func (l local) reach(name string, build bool) (string, error) {
	if !filepath.IsLocal(name) || path.Clean(name) != name {
		return "", fmt.Errorf("%q is not a path in the project", name)
	}
	full := l.root
	parts := strings.Split(name, "/")
	for _, part := range parts[:len(parts)-1] {
		full = filepath.Join(full, part)
		if build {
			if err := makeFolder(full); err != nil {
				return "", err
			}
		} else if !isFolder(full) {
			return "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
	}
	return filepath.Join(l.root, name), nil
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// makeFolder leaves a folder that can be written at name.
func makeFolder(name string) error {
	info, err := os.Lstat(name)
	switch {
	case err == nil && info.IsDir() && info.Mode()&0o700 == 0o700:
		return nil
	case err == nil && info.IsDir():
		return os.Chmod(name, info.Mode()|0o700)
	case err == nil:
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return os.Mkdir(name, 0o755)
}
