package depot

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A builder makes a tree match a listing. A file is only ever replaced, and
// never written to, since it may be shared with a tree that is held.
type builder struct {
	*tree
	owner sandbox.User
	// have is true to the tree at every step, unless lostTrack is set.
	have      map[string]entry
	lostTrack bool
	// shared are the entries of donor, whose files may be linked.
	donor  *tree
	shared map[string]entry
}

// holds tells an entry from the zero value, which an empty file at the root could equal.
func holds(entries map[string]entry, e entry) bool {
	have, found := entries[e.path]
	return found && have == e
}

func (b *builder) lacks(e entry) bool {
	return !e.mode.IsDir() && !holds(b.have, e) && !holds(b.shared, e)
}

// build reads from content each entry that the builder lacks, in order.
func (b *builder) build(want listing, content *bufio.Reader) error {
	if err := b.distrust(); err != nil {
		return err
	}
	if err := b.makeRoom(want.byPath()); err != nil {
		b.lostTrack = true
		return err
	}
	for _, e := range want {
		if _, found := b.have[e.path]; !found {
			if err := b.place(e, content); err != nil {
				return err
			}
		}
	}
	// A folder gets its time once nothing more is put in it.
	for _, e := range slices.Backward(want) {
		if b.have[e.path] != e {
			if err := errors.Join(os.Chmod(b.file(e.path), e.mode.Perm()), b.finish(e)); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRoom removes all that is not wanted as it is, but for folders that stay folders.
func (b *builder) makeRoom(want map[string]entry) error {
	var stale listing
	for path, have := range b.have {
		if !holds(want, have) && (!have.mode.IsDir() || !want[path].mode.IsDir()) {
			stale = append(stale, have)
		}
	}
	for _, e := range slices.Backward(stale.sorted()) {
		b.disturb(e.path)
		if err := os.Remove(b.file(e.path)); err != nil {
			return err
		}
		delete(b.have, e.path)
	}
	return nil
}

// unfinished stands for a folder that lacks its mode, owner and time.
func unfinished(path string) entry { return entry{path: path, mode: fs.ModeDir, size: -1} }

// disturb notes that the folder around a path is about to change.
func (b *builder) disturb(path string) {
	if path != "" {
		b.have[parent(path)] = unfinished(parent(path))
	}
}

func (b *builder) place(e entry, content *bufio.Reader) (err error) {
	b.disturb(e.path)
	name := b.file(e.path)
	switch {
	case e.mode.IsDir():
		if err = os.Mkdir(name, 0o700); err == nil {
			b.have[e.path] = unfinished(e.path)
		}
	case holds(b.shared, e):
		if err = os.Link(b.donor.file(e.path), name); err == nil {
			b.have[e.path] = e
		}
	default:
		if err = create(name, e.mode, content); err == nil {
			err = b.finish(e)
		}
		if err != nil {
			if left := os.Remove(name); left != nil && !errors.Is(left, fs.ErrNotExist) {
				b.lostTrack = true
			}
		}
	}
	return err
}

func create(name string, mode fs.FileMode, content *bufio.Reader) error {
	size, err := binary.ReadUvarint(content)
	if err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		target := make([]byte, min(size, unix.PathMax))
		if _, err := io.ReadFull(content, target); err != nil {
			return err
		}
		return os.Symlink(string(target), name)
	}
	// The os package would add four system calls to each file.
	fd, err := unix.Open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return &fs.PathError{Op: "create", Path: name, Err: err}
	}
	for left := int(size); left > 0 && err == nil; {
		var piece []byte
		if piece, err = content.Peek(min(left, content.Size())); err == nil {
			var written int
			if written, err = unix.Write(fd, piece); err == nil {
				_, err = content.Discard(written)
				left -= written
			}
		}
	}
	return errors.Join(err, unix.Fchmod(fd, uint32(mode.Perm())), unix.Close(fd))
}

// finish gives an entry its owner and its time.
func (b *builder) finish(e entry) error {
	name, at := b.file(e.path), unix.NsecToTimespec(e.modTime)
	err := os.Lchown(name, b.owner.UID, b.owner.GID)
	if err == nil {
		err = unix.UtimesNanoAt(unix.AT_FDCWD, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err == nil {
		b.have[e.path] = e
	}
	return err
}

func (b *builder) writeList() error {
	data := listing(slices.Collect(maps.Values(b.have))).sorted().encode()
	b.Listing = store.Sum(data)
	return os.WriteFile(b.listFile(), data, 0o600)
}
