package land

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"agentgate/runner"
	"agentgate/store"
)

// A disk is the work tree as a view. It reaches a path one name at a time and
// follows no link, where [os.Root] would follow those that stay inside.
type disk struct {
	root         *os.File
	plainRenames bool
}

func (t Tree) openDisk() (*disk, error) {
	root, err := os.OpenFile(t.Root, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, runner.Failed.Errorf("cannot open the project: %v", err).WithHint("if it was moved, move it back")
	}
	return &disk{root, t.plainRenames}, nil
}

func (d *disk) close() { d.root.Close() }

// in calls do with the folder that holds p, and p's name there. An error names
// the path at which it arose.
func (d *disk) in(op, p string, do func(dir int, name string) error) error {
	root := int(d.root.Fd())
	dir := root
	release := func() {
		if dir != root {
			unix.Close(dir)
		}
	}
	defer release()
	for parent := range parents(p) {
		next, err := openAt(dir, path.Base(parent), unix.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return &fs.PathError{Op: op, Path: parent, Err: err}
		}
		release()
		dir = next
	}
	err := do(dir, path.Base(p))
	if errno, bare := err.(unix.Errno); bare { //nolint:errorlint // a wrapped one names its path already
		return &fs.PathError{Op: op, Path: p, Err: errno}
	}
	return err
}

// openAt follows no link, and does not wait for a FIFO's other end.
func openAt(dir int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (d *disk) openFile(p string, flags int, mode uint32) (f *os.File, err error) {
	err = d.in("open", p, func(dir int, name string) error {
		fd, err := openAt(dir, name, flags, mode)
		if err == nil {
			f = os.NewFile(uintptr(fd), p)
		}
		return err
	})
	return f, err
}

func (d *disk) stat(p string) (st unix.Stat_t, err error) {
	err = d.in("look at", p, func(dir int, name string) error {
		return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	})
	return st, err
}

func (d *disk) exists(p string) bool {
	_, err := d.stat(p)
	return err == nil
}

func (d *disk) look(p string) (spot, error) {
	st, err := d.stat(p)
	if errors.Is(err, fs.ErrNotExist) {
		return spot{}, nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && (errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)) {
		st, err = d.stat(failed.Path)
		return spot{blocker: failed.Path, viaLink: st.Mode&unix.S_IFMT == unix.S_IFLNK}, err
	} else if err != nil {
		return spot{}, err
	}
	s := spot{inode: [2]uint64{uint64(st.Dev), st.Ino}} //nolint:unconvert // Dev's type varies with the system
	mode := fs.FileMode(st.Mode).Perm()
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		s.folder, s.mode = true, mode
	case unix.S_IFLNK:
		s.entry.Link, err = d.readLink(p)
	case unix.S_IFREG:
		s.entry.Mode = mode
		s.entry.Content, s.entry.Size, err = d.sum(p)
	default:
		s.odd = "a FIFO, socket or device"
	}
	return s, err
}

func (d *disk) readLink(p string) (target store.Text, err error) {
	err = d.in("read", p, func(dir int, name string) error {
		buffer := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(dir, name, buffer)
		target = store.Text(buffer[:max(n, 0)])
		return err
	})
	return target, err
}

func (d *disk) openRegular(p string) (*os.File, error) {
	f, err := d.openFile(p, unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, movedOn(p)
	}
	return f, nil
}

func (d *disk) sum(p string) (store.Digest, int64, error) {
	f, err := d.openRegular(p)
	if err != nil {
		return store.Digest{}, 0, err
	}
	defer f.Close()
	h := sha256.New()
	size, err := io.Copy(h, f)
	return store.Digest(h.Sum(nil)), size, err
}

func (d *disk) open(_ context.Context, p string, e store.Entry) (io.ReadCloser, error) {
	f, err := d.openRegular(p)
	if err != nil {
		return nil, err
	}
	return &checkedFile{f, sha256.New(), e.Content}, nil
}

// A checkedFile fails at its end if it no longer held what was expected.
type checkedFile struct {
	file *os.File
	seen hash.Hash
	want store.Digest
}

func (c *checkedFile) Read(b []byte) (int, error) {
	n, err := c.file.Read(b)
	c.seen.Write(b[:n])
	if errors.Is(err, io.EOF) && store.Digest(c.seen.Sum(nil)) != c.want {
		err = movedOn(c.file.Name())
	}
	return n, err
}

func (c *checkedFile) Close() error { return c.file.Close() }

func (d *disk) children(folder string) ([]string, error) {
	f, err := d.openFile(folder, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	slices.Sort(names)
	for i, name := range names {
		names[i] = path.Join(folder, name)
	}
	return names, err
}

// movedOn is the error for a path that changed since it was looked at.
func movedOn(p string) *runner.Error {
	return runner.Conflict.Errorf("conflicts with your edit of %s, made just now", p).
		WithHint("try again, to merge with it")
}
