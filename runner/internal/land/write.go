package land

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// create makes temp hold e, durably. The file takes its owner and extended
// attributes from the one at model, if model is not empty.
func (d *disk) create(ctx context.Context, from store.ContentReader, temp string, e store.Entry, model string) error {
	if e.IsLink() {
		return d.in("write", temp, func(dir int, name string) error { return unix.Symlinkat(string(e.Link), dir, name) })
	}
	content, err := from.Content(ctx, e.Content)
	if err != nil {
		return err
	}
	defer content.Close()
	f, err := d.openFile(temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	crash.At("land.write")
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if model != "" {
		d.inherit(f, model)
	}
	if err := f.Chmod(e.Mode.Perm()); err != nil && !unsupported(err) && !errors.Is(err, unix.EPERM) {
		return err // EPERM on one's own file comes from a file system without modes
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return f.Close()
}

// inherit gives f the owner, group and extended attributes of the file at
// model, as far as the operator may set them. Those include its access list.
func (d *disk) inherit(f *os.File, model string) {
	old, err := d.openRegular(model)
	if err != nil {
		return
	}
	defer old.Close()
	from, to := int(old.Fd()), int(f.Fd())
	var st unix.Stat_t
	if unix.Fstat(from, &st) == nil && f.Chown(int(st.Uid), int(st.Gid)) != nil {
		_ = f.Chown(-1, int(st.Gid))
	}
	if n, _ := unix.Flistxattr(from, nil); n <= 0 {
		return
	}
	buffer := make([]byte, 64<<10)
	n, _ := unix.Flistxattr(from, buffer)
	for name := range strings.SplitSeq(string(buffer[:max(n, 0)]), "\x00") {
		// Capabilities, like a setuid bit, were given to the old content.
		if n, err := unix.Fgetxattr(from, name, buffer); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(to, name, buffer[:n], 0)
		}
	}
}

// makeFolder makes a folder with exactly this mode, unless there is one.
func (d *disk) makeFolder(p string, mode fs.FileMode) error {
	err := d.in("make", p, func(dir int, name string) error { return unix.Mkdirat(dir, name, uint32(mode.Perm())) })
	if errors.Is(err, fs.ErrExist) {
		if now, _ := d.look(p); now.folder {
			return nil
		}
		return movedOn(p)
	} else if err != nil {
		return err
	}
	f, err := d.openFile(p, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	// The supervisor's umask is not the operator's.
	if info, err := f.Stat(); err == nil && info.Mode().Perm() != mode.Perm() {
		_ = f.Chmod(mode.Perm() | info.Mode()&fs.ModeSetgid)
	}
	return nil
}

func (d *disk) removeFile(p string) error {
	return d.in("remove", p, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) })
}

// removeFolder removes p if it is an empty folder.
func (d *disk) removeFolder(p string) {
	_ = d.in("remove", p, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}

// discard removes a temp file, or a folder with nothing but folders in it. It
// reports whether there was one.
func (d *disk) discard(temp string) bool {
	if !d.exists(temp) {
		return false
	}
	if d.removeFile(temp) != nil {
		d.prune(temp)
	}
	return true
}

func (d *disk) prune(folder string) {
	children, _ := d.children(folder)
	for _, child := range children {
		d.prune(child)
	}
	d.removeFolder(folder)
}

// hollow reports whether folder is one, with nothing but folders in it.
func (d *disk) hollow(folder string) bool {
	children, err := d.children(folder)
	for _, child := range children {
		if !d.hollow(child) {
			return false
		}
	}
	return err == nil
}

// syncFolder makes the names in a folder durable, if it is still there.
func (d *disk) syncFolder(p string) error {
	f, err := d.openFile(p, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if raced(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !unsupported(err) {
		return err
	}
	return nil
}

// unsupported reports whether a call failed because the file system lacks it.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}
