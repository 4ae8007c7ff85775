package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// openFolder opens name in the open folder at, unless it is a link.
func openFolder(at int, name string) (int, error) {
	return openAt(at, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
}

// openAt follows no link, and does not wait on a FIFO.
func openAt(at int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(at, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// readNames lists an open folder in order.
func readNames(fd int) (names []string, err error) {
	var buffer [8 << 10]byte
	for {
		size, err := unix.ReadDirent(fd, buffer[:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return nil, err
		case size == 0:
			slices.Sort(names)
			return slices.Compact(names), nil // a name that is replaced meanwhile may come twice
		default:
			_, _, names = unix.ParseDirent(buffer[:size], -1, names)
		}
	}
}

// readRules returns the text of a regular file of ignore rules or the like. As
// for git, a file that cannot be read has none.
func readRules(at int, name string) []byte {
	const most = 16 << 20
	fd, err := openAt(at, name, unix.O_RDONLY, 0)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, most))
	return data
}

// vanished reports whether err says that a path is no longer what it was.
func vanished(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) ||
		errors.Is(err, unix.ESTALE) || errors.Is(err, unix.ENXIO)
}

func denied(err error) bool { return errors.Is(err, fs.ErrPermission) }

// listNames lists a folder in order, or nothing if it cannot be read.
func listNames(dir string) []string {
	fd, err := openFolder(unix.AT_FDCWD, dir)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	names, _ := readNames(fd)
	return names
}
