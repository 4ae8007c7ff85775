package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
	"agentgate/store/internal/seal"
)

// FileName is the name of the database in a journal's folder.
const FileName = "journal.db"

// ErrBusy is wrapped by the error for a journal that another process holds, or
// has taken from a reader.
var ErrBusy = errors.New("another process has the journal open")

var errReadOnly = errors.New("the journal is open only for reading")

// A Journal is an open journal. It is a [Reader] and [Contents], and is safe for
// concurrent use. The values that it returns may share their slices and
// pointers with those of other calls, so copy before you change one.
type Journal struct {
	db     *boltfile.File
	beside contentFolder
	// bare is set for a database that was named by itself, and came without its
	// folder. If it was only moved aside, that is still at former.
	bare   bool
	former contentFolder
	public PublicKey
	// key is nil if noKey says why.
	key   *seal.Key
	noKey error
	// imported is set for a journal that was read from an export.
	imported *imported
	cache    recordCache

	// The locks are taken in this order. filing is shared while content is put,
	// and turn holds a token while someone commits.
	pruning sync.Mutex
	filing  sync.RWMutex
	turn    chan struct{}
	// These go with the turn: the last point that was signed here, the last hash
	// of tasks that wrote lately, and how many calls there were about the last commit.
	head      point
	taskHeads map[TaskID]Digest
	crowd     int

	mu           sync.Mutex
	queue        []*call
	buffer       map[contentName]storedContent // awaits a commit
	buffered     int
	recent       recentContent
	observers    []func(Delta)
	changed      chan struct{}
	lastTask     TaskID
	lastProposal ProposalID
}

// Open is [Keys.Open] with the key in a file.
func Open(dir string) (*Journal, error) { return Keys{}.Open(dir) }

// Open opens the journal in dir for writing, and makes both if need be. It
// waits ten seconds for the journal before it fails with [ErrBusy].
func (k Keys) Open(dir string) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, FileName)
	var made *seal.Key
	err := boltfile.Create(path, func(tx *bbolt.Tx) (err error) {
		if made, err = k.create(path); err != nil {
			return err
		}
		return initialise(tx, made)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make the journal: %w", err)
	}
	j, err := open(path, true, 10*time.Second)
	if err != nil {
		return nil, err
	}
	err = j.peek(context.Background(), j.resume)
	if j.key = made; err == nil && (made == nil || made.Public() != j.public) {
		j.key, err = k.find(path, j.public)
	}
	if err != nil {
		j.db.Close()
		return nil, err
	}
	j.sweepUnfinished()
	return j, nil
}

// resume finds where a writer goes on from.
func (j *Journal) resume(v *view) (err error) {
	j.lastTask = TaskID(max(greatest(v.index, taskRows), greatest(v.index, prunedTasks)))
	j.lastProposal = ProposalID(max(greatest(v.index, proposalRows), greatest(v.index, prunedProposals)))
	j.head, err = v.soundHead()
	return err
}

// OpenReadOnly opens a journal's folder or its database, and changes neither.
// It fails at once with [ErrBusy] if a writer has the journal, and with an error
// that wraps [io/fs.ErrNotExist] if there is none. Close it soon: between calls
// it keeps a writer out. A long call gives way to one, and fails with [ErrBusy].
//
// Without the key the journal can be verified and its headers read. All else
// fails with [ErrNoKey].
func (k Keys) OpenReadOnly(path string) (*Journal, error) {
	db := databaseAt(path)
	j, err := open(db, false, 0)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(string(j.beside)); err != nil && db == path {
		j.bare, j.former = true, folderBeside(formerly(db), j.public)
	}
	j.key, j.noKey = k.find(db, j.public)
	return j, nil
}

// formerly returns the name that a database had if it was moved aside within its home.
func formerly(db string) string { return filepath.Join(filepath.Dir(db), FileName) }

func databaseAt(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, FileName)
	}
	return path
}

func open(path string, writable bool, patience time.Duration) (*Journal, error) {
	db, err := boltfile.Open(path, writable, patience)
	if errors.Is(err, boltfile.ErrLocked) {
		return nil, fmt.Errorf("%s: %w", path, ErrBusy)
	} else if err != nil {
		return nil, explained(err)
	}
	j := &Journal{db: db, turn: make(chan struct{}, 1), buffer: map[contentName]storedContent{}, taskHeads: map[TaskID]Digest{}}
	err = within(db.Begin, func(l boltfile.Layout) (err error) {
		j.public, err = readMeta(l)
		return err
	})
	if err != nil {
		db.Close()
		return nil, err
	}
	j.beside = folderBeside(path, j.public)
	return j, nil
}

// Close waits for the calls in progress and frees the journal. It commits
// buffered content first.
func (j *Journal) Close() error {
	j.pruning.Lock()
	defer j.pruning.Unlock()
	j.mu.Lock()
	buffered := j.buffered
	j.mu.Unlock()
	var err error
	if buffered > 0 {
		err = j.submit(&call{})
	}
	if j.imported != nil {
		err = j.imported.spool.Close()
	}
	return errors.Join(err, j.db.Close())
}

func (j *Journal) writable() bool { return !j.db.IsReadOnly() && j.imported == nil }

// NewTask returns an id that no task has had. It need not be used.
func (j *Journal) NewTask() TaskID {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastTask++
	return j.lastTask
}

// NewProposal returns an id that no proposal has had. It need not be used.
func (j *Journal) NewProposal() ProposalID {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastProposal++
	return j.lastProposal
}

// read calls use with the last commit.
func (j *Journal) read(ctx context.Context, use func(*view) error) error {
	if j.key == nil {
		return j.noKey
	}
	err := j.peek(ctx, use)
	if j.imported != nil && j.imported.fault != nil && errors.Is(err, ErrNotFound) {
		return j.imported.fault // it may lie past the damage
	}
	return err
}

// peek is read for what needs no key.
func (j *Journal) peek(ctx context.Context, use func(*view) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return within(j.db.Begin, func(l boltfile.Layout) error {
		v, err := j.newView(l)
		if err != nil {
			return err
		}
		return use(v)
	})
}

// within surrounds every read of the database's pages.
func within(begin func() (boltfile.Layout, func(), error), use func(boltfile.Layout) error) error {
	return explained(boltfile.Guard(func() error {
		layout, release, err := begin()
		if err != nil {
			return err
		}
		defer release()
		return use(layout)
	}))
}

// explained gives boltfile's errors this package's types.
func explained(err error) error {
	if cause, ok := errors.AsType[boltfile.Damage](err); ok {
		return &DamageError{Cause: string(cause)}
	} else if errors.Is(err, boltfile.ErrLocked) {
		return ErrBusy
	}
	return err
}
