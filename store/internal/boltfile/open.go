// Package boltfile opens bbolt files that may be damaged or hostile.
//
// bbolt trusts its file. It fills in an empty one, quietly steps back a commit
// when a meta page is wrong, panics or faults on a bad page, and follows a loop
// of pages until the process dies. So bbolt only writes here, and only once the
// pages have been looked at. All reading is by plain reads that trust nothing,
// and what is wrong becomes an error of type [Damage].
package boltfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Damage is an error that says what is wrong with a file's bytes.
type Damage string

func (d Damage) Error() string { return string(d) }

func damagef(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

// A File is an open database.
type File struct {
	// NoSync makes commits fast, and not durable before [File.Sync].
	NoSync bool

	path string
	now  atomic.Pointer[opened]
}

// opened is the file that stands at a File's path.
type opened struct {
	raw *os.File
	// layout is as the file was opened.
	layout Layout
	// A writer has db, and walked once sound has passed. A reader has share.
	db     *bbolt.DB
	walked *walk
	sound  func() error
	share  *share
}

// Create makes a database that init has filled, unless path exists. The file
// appears whole or not at all.
func Create(path string, init func(*bbolt.Tx) error) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	temp.Close()
	defer func() { _ = os.Remove(temp.Name()) }()
	db, err := bbolt.Open(temp.Name(), 0o600, &bbolt.Options{NoGrowSync: true})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(init), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces what another process just made.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Open opens a database, and waits up to patience for its lock. It writes
// nothing.
func Open(path string, writable bool, patience time.Duration) (*File, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	raw, err := openLocked(path, writable, patience)
	if err != nil {
		return nil, err
	}
	o := &opened{raw: raw}
	if o.layout, err = readLayout(raw); err == nil && writable {
		err = Guard(o.startWriter)
	} else if err == nil {
		o.share = &share{file: raw, commit: o.layout.commit, since: time.Now()}
		o.layout.file = o.share
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	f := &File{path: path}
	f.now.Store(o)
	return f, nil
}

// smallFile is the size up to which a writer looks at every page as it opens.
// Of a larger file it reads the branches, about one page in a hundred, and
// only its first commit waits for that. The leaves are left to a scout.
const smallFile = 4 << 20

func (o *opened) startWriter() (err error) {
	small := o.layout.Size() <= smallFile
	o.walked = o.layout.newWalk(small)
	o.sound = sync.OnceValue(func() error { return Guard(o.walked.check) })
	if small {
		err = o.sound()
	} else if err = o.layout.newWalk(false).freePages(); err == nil {
		go func() { _ = o.sound() }() // it ends early if the file is closed
	}
	if err != nil {
		return err
	}
	o.db, err = bbolt.Open(o.raw.Name(), 0o600, &bbolt.Options{
		// Without NoGrowSync the file would end in padding, and a cut could go unseen.
		NoGrowSync: true, NoStatistics: true, InitialMmapSize: roomToGrow(),
		OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return o.raw, nil },
	})
	return err
}

// roomToGrow returns how much address space to map. To map more later, a writer
// has to wait for every reader, so it takes far more than it needs.
func roomToGrow() int {
	var room uint64 = min(64<<30, math.MaxInt/4)
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) == nil {
		room = min(room, limit.Cur/8)
	}
	return int(room)
}

// Path returns where the file lies, with links resolved.
func (f *File) Path() string { return f.path }

// IsReadOnly reports whether the file was opened only for reading.
func (f *File) IsReadOnly() bool { return f.now.Load().db == nil }

// Close waits for a writer's transactions, and frees the file.
func (f *File) Close() error { return f.now.Load().close() }

func (o *opened) close() error {
	if o.db != nil {
		return o.db.Close()
	}
	return o.raw.Close()
}

// Update commits what write does, unless it fails.
func (f *File) Update(write func(*bbolt.Tx) error) error {
	o := f.now.Load()
	if o.db == nil {
		return bolterrors.ErrDatabaseReadOnly
	}
	if err := o.sound(); err != nil {
		return err
	}
	o.db.NoSync = f.NoSync
	return Guard(func() error { return o.db.Update(write) })
}

// Sync makes every commit durable.
func (f *File) Sync() error { return f.now.Load().db.Sync() }

// Begin returns the last commit, whose pages stay as they are until release.
func (f *File) Begin() (l Layout, release func(), err error) {
	o := f.now.Load()
	if o.db == nil {
		return o.layout, func() {}, nil
	}
	tx, err := o.db.Begin(false)
	if err != nil && f.now.Load() != o {
		return f.Begin()
	} else if err != nil {
		return l, nil, err
	}
	return o.layoutOf(tx), func() { _ = tx.Rollback() }, nil
}

// layoutOf returns the commit from which tx began.
func (o *opened) layoutOf(tx *bbolt.Tx) Layout {
	size := o.layout.pageSize
	return Layout{file: o.raw, pageSize: size, root: uint64(tx.Cursor().Bucket().Root()), pages: uint64(tx.Size()) / size}
}

// BeginWhole is [File.Begin] for a caller who wants [Layout.Check]. No commit
// may run during the call.
func (f *File) BeginWhole() (l Layout, release func(), err error) {
	if l, release, err = f.Begin(); err != nil || f.IsReadOnly() {
		return l, release, err
	}
	if l, err = readLayout(f.now.Load().raw); err != nil {
		release()
	}
	return l, release, err
}

// Replace renames next over f, which from then on is that file. No commit may
// run during the call. If it was renamed, retire is not nil: it waits for those
// who still read the old file, and closes it.
func (f *File) Replace(next *File) (retire func() error, err error) {
	if err := next.Sync(); err != nil {
		return nil, err
	}
	if err := os.Rename(next.path, f.path); err != nil {
		return nil, err
	}
	return f.now.Swap(next.now.Load()).close, SyncFolder(filepath.Dir(f.path))
}

// Guard calls use, and returns a panic or a memory fault in it as [Damage].
func Guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = cutShort(cause.error)
		default:
			err = damagef("a page cannot be read (%v)", cause)
		}
	}()
	return cutShort(use())
}
