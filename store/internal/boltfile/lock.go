package boltfile

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// ErrLocked is returned while another process has the file, and to a reader
// from whom a writer has taken it.
var ErrLocked = errors.New("the file is locked")

// poll is how often a writer asks for the lock.
const poll = time.Millisecond

func openLocked(path string, writable bool, patience time.Duration) (*os.File, error) {
	access, sharing := os.O_RDONLY, syscall.LOCK_SH
	if writable {
		access, sharing = os.O_RDWR, syscall.LOCK_EX
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(poll) {
		file, err := os.OpenFile(path, access|syscall.O_NONBLOCK, 0) // a FIFO must not hang
		if err != nil {
			return nil, err
		}
		if err = lock(file, sharing); err == nil {
			return file, nil
		}
		file.Close()
		if !errors.Is(err, ErrLocked) || !time.Now().Before(deadline) {
			return nil, err
		}
	}
}

// lock fails too if another file has replaced this one.
func lock(file *os.File, sharing int) error {
	if err := syscall.Flock(int(file.Fd()), sharing|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrLocked
	} else if err != nil {
		return os.NewSyscallError("flock", err)
	}
	held, err := file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(file.Name()); err != nil || !os.SameFile(held, named) {
		return ErrLocked
	}
	return nil
}

// A share is a reader's hold on a file. A long read lets go of it now and then,
// so that a writer never waits long, and fails if one has come.
type share struct {
	file   *os.File
	commit uint64

	mu    sync.Mutex
	since time.Time
	lost  error
}

func (s *share) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost == nil && time.Since(s.since) > 50*poll {
		s.lost = s.giveWay()
	}
	if s.lost != nil {
		return 0, s.lost
	}
	return s.file.ReadAt(p, offset)
}

func (s *share) giveWay() error {
	if err := syscall.Flock(int(s.file.Fd()), syscall.LOCK_UN); err != nil {
		return os.NewSyscallError("flock", err)
	}
	time.Sleep(3 * poll)
	if err := lock(s.file, syscall.LOCK_SH); err != nil {
		return err
	}
	s.since = time.Now()
	l, err := readLayout(s.file)
	if err == nil && l.commit != s.commit {
		return ErrLocked
	}
	return err
}

// GiveWay is for a reader who is long at other work. It fails with [ErrLocked]
// if a writer has come.
func (f *File) GiveWay() (err error) {
	if s := f.now.Load().share; s != nil {
		_, err = s.ReadAt(nil, 0)
	}
	return err
}
