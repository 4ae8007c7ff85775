package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
	"agentgate/store/internal/seal"
)

// FileName is the name of the database in a journal's folder.
const FileName = "journal.db"

// ErrBusy is wrapped by the error for a journal that another process holds.
var ErrBusy = errors.New("another process has the journal open")

// A Journal is an open journal. It is a [Reader] and [Contents], and is safe for
// concurrent use. The values that it returns may share their slices and
// pointers with those of other calls, so copy before you change one.
type Journal struct {
	db     *boltfile.File
	key    *seal.Key
	beside contentFolder
	cache  recordCache
	// turn holds a token while someone commits.
	turn chan struct{}

	mu           sync.Mutex
	queue        []*call
	buffer       map[Digest][]byte // content that awaits a commit, as it is stored
	buffered     int
	observers    []func(Delta)
	changed      chan struct{}
	lastTask     TaskID
	lastProposal ProposalID
}

// Open opens the journal in dir for writing, and makes both if need be. It
// waits ten seconds for readers to leave before it fails with [ErrBusy].
func Open(dir string) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, FileName)
	if err := boltfile.Create(path, initialise); err != nil {
		return nil, fmt.Errorf("cannot make the journal: %w", err)
	}
	j, err := open(path, true, 10*time.Second)
	if err != nil {
		return nil, err
	}
	if j.key, err = keyIn(filepath.Join(dir, "journal.key")); err != nil {
		j.Close()
		return nil, err
	}
	j.beside.sweep()
	return j, nil
}

// OpenReadOnly opens a journal's folder or its database, and changes neither.
// It fails at once with [ErrBusy] if a writer has the journal, and with an error
// that wraps [io/fs.ErrNotExist] if there is none. Close it soon: it keeps a
// writer out.
func OpenReadOnly(path string) (*Journal, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	return open(path, false, 0)
}

func open(path string, writable bool, patience time.Duration) (*Journal, error) {
	db, err := boltfile.Open(path, writable, patience)
	if errors.Is(err, boltfile.ErrLocked) {
		return nil, fmt.Errorf("%s: %w", path, ErrBusy)
	} else if err != nil {
		return nil, asDamage(err)
	}
	j := &Journal{
		db:     db,
		beside: contentFolder(strings.TrimSuffix(path, ".db") + ".content"),
		turn:   make(chan struct{}, 1),
		buffer: map[Digest][]byte{},
	}
	err = guard(func() error { return db.View(checkFormat) })
	if err == nil && writable {
		err = j.read(context.Background(), func(v *view) error {
			j.lastTask = TaskID(greatest(v.index, taskRows))
			j.lastProposal = ProposalID(greatest(v.index, proposalRows))
			_, err := v.hashOf(v.lastSeq())
			return err
		})
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return j, nil
}

// Close commits buffered content, waits for the calls in progress and frees the
// journal.
func (j *Journal) Close() error {
	j.mu.Lock()
	buffered := j.buffered
	j.mu.Unlock()
	var err error
	if buffered > 0 {
		err = j.submit(&call{})
	}
	return errors.Join(err, j.db.Close())
}

// NewTask returns an id that no task has. It need not be used.
func (j *Journal) NewTask() TaskID {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastTask++
	return j.lastTask
}

// NewProposal returns an id that no proposal has. It need not be used.
func (j *Journal) NewProposal() ProposalID {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastProposal++
	return j.lastProposal
}

func (j *Journal) read(ctx context.Context, use func(*view) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return j.transact(j.db.View, use)
}

func (j *Journal) transact(begin func(func(*bbolt.Tx) error) error, use func(*view) error) error {
	return guard(func() error {
		return begin(func(tx *bbolt.Tx) error {
			v, err := j.newView(tx)
			if err != nil {
				return err
			}
			return use(v)
		})
	})
}

// guard surrounds every use of the database's pages.
func guard(use func() error) error { return asDamage(boltfile.Guard(use)) }

func asDamage(err error) error {
	if cause, ok := errors.AsType[boltfile.Damage](err); ok {
		return &DamageError{Cause: string(cause)}
	}
	return err
}

// Changed returns a channel that is closed at the next commit.
func (j *Journal) Changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	return j.changed
}

// Last returns the number of the last record, or 0.
func (j *Journal) Last(ctx context.Context) (seq uint64, err error) {
	err = j.read(ctx, func(v *view) error {
		seq = v.lastSeq()
		return nil
	})
	return seq, err
}
