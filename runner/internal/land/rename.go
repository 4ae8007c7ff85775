package land

import (
	"cmp"
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/crash"
)

func (d *disk) rename(from, to string, flags uint) error {
	return d.in("move", from, func(fromDir int, fromName string) error {
		return d.in("move to", to, func(toDir int, toName string) error {
			if flags == 0 {
				return unix.Renameat(fromDir, fromName, toDir, toName)
			} else if d.plainRenames {
				return unix.EINVAL
			}
			return renameAt(fromDir, fromName, toDir, toName, flags)
		})
	})
}

// move renames from to a name that must be free.
func (d *disk) move(from, to string) error {
	if err := d.rename(from, to, renameNoReplace); !unsupported(err) {
		return err
	}
	if d.exists(to) {
		return &fs.PathError{Op: "move to", Path: to, Err: unix.EEXIST}
	}
	return d.rename(from, to, 0)
}

// exchange swaps what stands at temp and at p. Where the file system cannot do
// that in one step it takes three, and [disk.mend] repairs a break among them.
func (d *disk) exchange(temp, p string) error {
	if err := d.rename(temp, p, renameExchange); !unsupported(err) {
		return err
	}
	if err := d.move(p, spareOf(temp)); err != nil {
		return err
	}
	crash.At("land.spare")
	err := d.move(temp, p)
	crash.At("land.spare")
	return cmp.Or(err, d.mend(temp, p))
}

func spareOf(temp string) string { return temp + "~" }

// mend leaves an exchange either done or not begun.
func (d *disk) mend(temp, p string) error {
	switch spare := spareOf(temp); {
	case !d.exists(spare):
		return nil
	case d.exists(temp):
		return d.move(spare, p)
	default:
		return d.move(spare, temp)
	}
}

// raced reports whether a rename failed because a name came or went.
func raced(err error) bool {
	return errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) ||
		errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
