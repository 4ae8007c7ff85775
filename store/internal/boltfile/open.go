// Package boltfile opens bbolt files that may be damaged.
//
// bbolt trusts its file. It fills in an empty one, quietly steps back a commit
// when a meta page is wrong, panics or faults on a bad page, and follows a loop
// of pages until the process dies. This package looks at the pages first, with
// plain reads, and turns what is left into errors of type [Damage].
package boltfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
)

// Damage is an error that says what is wrong with a file's bytes.
type Damage string

func (d Damage) Error() string { return string(d) }

func damagef(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

// ErrLocked is returned while another process has the file.
var ErrLocked = errors.New("the file is locked")

// A File is an open database.
type File struct {
	*bbolt.DB
	raw *os.File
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
	access, sharing := os.O_RDONLY, syscall.LOCK_SH
	// Without NoGrowSync the file would end in padding, and a cut could go unseen.
	options := &bbolt.Options{ReadOnly: !writable, NoGrowSync: true, NoStatistics: true}
	if writable {
		access, sharing = os.O_RDWR, syscall.LOCK_EX
		options.InitialMmapSize = roomToGrow()
	}
	raw, err := os.OpenFile(path, access|syscall.O_NONBLOCK, 0) // a FIFO must not hang
	if err != nil {
		return nil, err
	}
	options.OpenFile = func(string, int, fs.FileMode) (*os.File, error) { return raw, nil }
	f := &File{raw: raw}
	err = Guard(func() error {
		if err := lock(raw, sharing, patience); err != nil {
			return err
		}
		layout, err := f.Layout()
		if err != nil {
			return err
		}
		if err := layout.check(layout.pages*layout.pageSize <= smallFile); err != nil {
			return err
		}
		f.DB, err = bbolt.Open(path, 0o600, options)
		return err
	})
	if err != nil {
		raw.Close()
		return nil, err
	}
	return f, nil
}

// smallFile is the size up to which Open has time to look at every page. Of a
// larger file it reads the branches, which are about one page in a hundred.
const smallFile = 4 << 20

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

func lock(file *os.File, sharing int, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), sharing|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		if !time.Now().Before(deadline) {
			return ErrLocked
		}
	}
}

// Shed gives back the memory of the pages that were read, which would otherwise
// count against the process until it held the whole file. tx must be open.
func Shed(tx *bbolt.Tx) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}

// Guard calls use, and returns a panic or a memory fault in it as [Damage].
func Guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damagef("a page cannot be read (%v)", cause)
		}
	}()
	return use()
}
