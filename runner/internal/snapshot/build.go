package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A blueprint says where a snapshot is built, and from what.
type blueprint struct {
	from, to string
	// donor describes the snapshot in donorDir, whose files may be shared. It may be nil.
	donor    *node
	donorDir string
	uid, gid int
	meter    *meter
}

type builder struct {
	blueprint
	crew
	chown bool
	// noReflinks and noRanges are set once the disk has refused those ways to copy.
	noReflinks, noRanges atomic.Bool

	mu        sync.Mutex
	disturbed []string
}

// An entry is a name in an open folder. Its zero value is none.
type entry struct {
	at   int
	name string
}

// A site is one path, in the project, the snapshot and the donor.
type site struct {
	path             string
	from, to, shared entry
	// have and donor are nil where those snapshots have nothing.
	want, have, donor *node
}

// build turns the tree that have describes into want. It returns the paths that
// had changed since they were scanned. Afterwards want describes the tree, and
// the stamps of those paths match no later scan.
func (bp blueprint) build(ctx context.Context, want, have *node) (disturbed []string, err error) {
	b := &builder{blueprint: bp, crew: newCrew(ctx), chown: os.Geteuid() == 0}
	defer b.fail(nil)
	b.meter.built.Store(0)
	b.place(site{
		from: entry{unix.AT_FDCWD, b.from}, to: entry{unix.AT_FDCWD, b.to}, shared: entry{unix.AT_FDCWD, b.donorDir},
		want: want, have: have, donor: b.donor,
	})
	return b.disturbed, context.Cause(b.ctx)
}

// errVanished says that a source is gone, or is no longer of its kind.
var errVanished = errors.New("vanished")

// place builds one node. A file is only ever replaced, and never written to,
// since it may be shared with a snapshot that is held.
func (b *builder) place(s site) {
	var err error
	if s.have != nil && (!s.have.isFolder() || !s.want.isFolder()) {
		err, s.have = b.remove(s.to, s.path, s.have), nil
	}
	switch {
	case err != nil:
	case s.want.isFolder():
		err = b.folder(s)
	default:
		err = b.leaf(s)
		b.meter.built.Add(s.want.size)
	}
	if errors.Is(err, errVanished) {
		b.disturb(s.path)
		*s.want = node{name: s.want.name}
		err = removeAll(filepath.Join(b.to, s.path))
	}
	if err != nil {
		b.fail(fmt.Errorf("copying %s into a snapshot: %w", filepath.Join(b.from, s.path), err))
	}
}

func (b *builder) folder(s site) error {
	from, err := openSourceFolder(s)
	if err != nil {
		return err
	}
	defer unix.Close(from)
	if s.have == nil {
		err = unix.Mkdirat(s.to.at, s.to.name, 0o700)
	} else if s.have.mode&0o700 != 0o700 {
		err = unix.Fchmodat(s.to.at, s.to.name, 0o700, 0)
	}
	if err != nil {
		return err
	}
	to, err := openFolder(s.to.at, s.to.name)
	if err != nil {
		return err
	}
	defer unix.Close(to)
	shared := -1
	if s.donor != nil && s.donor.isFolder() {
		shared, _ = openFolder(s.shared.at, s.shared.name) // without it, links fail and files are copied
		defer unix.Close(shared)
	}
	if err := b.fill(s, from, to, shared); err != nil {
		return err
	}
	return errors.Join(unix.Fchmod(to, s.want.mode&0o777|0o500), b.finish(s))
}

// openSourceFolder returns -1 for a made folder, whose children name their sources.
func openSourceFolder(s site) (int, error) {
	if s.want.isMade() {
		return -1, nil
	}
	fd, err := openFolder(s.from.at, s.from.name)
	if s.path != "" && (vanished(err) || denied(err)) {
		return -1, errVanished
	}
	return fd, err
}

// fill builds the children of an open folder.
func (b *builder) fill(s site, from, to, shared int) error {
	if s.have != nil {
		for _, old := range s.have.children {
			if s.want.child(old.name) != nil {
				continue
			}
			if err := b.remove(entry{to, old.name}, join(s.path, old.name), old); err != nil {
				return err
			}
		}
	}
	var subfolders sync.WaitGroup
	defer subfolders.Wait()
	for _, want := range s.want.children {
		if b.stopped() {
			break
		}
		have := s.have.child(want.name)
		if same(want, have) {
			b.meter.built.Add(totalSize(want))
			continue
		}
		child := site{
			path: join(s.path, want.name),
			from: entry{from, want.name}, to: entry{to, want.name}, shared: entry{shared, want.name},
			want: want, have: have, donor: s.donor.child(want.name),
		}
		if want.source != "" {
			child.from = entry{unix.AT_FDCWD, want.source}
		}
		if want.isFolder() {
			b.goPlace(&subfolders, child)
		} else {
			b.place(child)
		}
	}
	return nil
}

func (b *builder) goPlace(group *sync.WaitGroup, s site) { b.do(group, func() { b.place(s) }) }

func (b *builder) remove(e entry, path string, n *node) error {
	if n.isFolder() {
		return removeAll(filepath.Join(b.to, path))
	}
	if err := unix.Unlinkat(e.at, e.name, 0); !errors.Is(err, unix.ENOENT) {
		return err
	}
	return nil
}

// finish gives a new node its owner and its time.
func (b *builder) finish(s site) error {
	if b.chown {
		if err := unix.Fchownat(s.to.at, s.to.name, b.uid, b.gid, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
	}
	times := []unix.Timespec{{Nsec: keepTime}, unix.NsecToTimespec(s.want.mtime)}
	return unix.UtimesNanoAt(s.to.at, s.to.name, times, unix.AT_SYMLINK_NOFOLLOW)
}

func (b *builder) disturb(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.disturbed = append(b.disturbed, path)
}

func totalSize(n *node) int64 {
	size := n.size
	for _, child := range n.children {
		size += totalSize(child)
	}
	return size
}
