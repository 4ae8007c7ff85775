package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"agentgate/runner/internal/keystore"
	"agentgate/store"
)

// ReadJournal returns a reader of the journal at path, which is a home or a
// journal's file. Each call asks that home's supervisor if it runs, and else
// opens the file for just that call. It starts nothing and changes nothing.
//
// Where there is no journal, calls fail with an error that wraps
// [io/fs.ErrNotExist].
func ReadJournal(path string) store.Source {
	own, _ := FindHome() // without one there is just no key to try
	return journalAt{path, store.Keys{Keyring: keystore.Of(os.Getenv), Home: string(own)}}
}

// JournalKey returns the public key of home's journal. Like [ReadJournal], it starts nothing.
func JournalKey(ctx context.Context, home Home) (store.PublicKey, error) {
	return readAt(ctx, journalAt{path: string(home)}, func(r store.Source) (store.PublicKey, error) {
		if file, ok := r.(*store.Journal); ok {
			return file.Key(), nil
		}
		status, err := NewClient(home).Status(ctx)
		return status.JournalKey, err
	})
}

// SecretKey returns the secret of that key, as text for a key file.
func SecretKey(home Home, public store.PublicKey) (string, error) {
	return store.Keys{Keyring: keystore.Of(os.Getenv)}.SecretKey(string(home), public)
}

type journalAt struct {
	path string
	keys store.Keys
}

func (j journalAt) Tasks(ctx context.Context) ([]store.Task, error) {
	return readAt(ctx, j, func(r store.Source) ([]store.Task, error) { return r.Tasks(ctx) })
}

func (j journalAt) Task(ctx context.Context, idOrName string) (store.Task, error) {
	return readAt(ctx, j, func(r store.Source) (store.Task, error) { return r.Task(ctx, idOrName) })
}

func (j journalAt) Proposal(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	return readAt(ctx, j, func(r store.Source) (store.Proposal, error) { return r.Proposal(ctx, id) })
}

func (j journalAt) Proposals(ctx context.Context, q store.ProposalQuery) ([]store.Proposal, error) {
	return readAt(ctx, j, func(r store.Source) ([]store.Proposal, error) { return r.Proposals(ctx, q) })
}

func (j journalAt) Records(ctx context.Context, q store.RecordQuery) ([]store.Record, error) {
	return readAt(ctx, j, func(r store.Source) ([]store.Record, error) { return r.Records(ctx, q) })
}

func (j journalAt) Verify(ctx context.Context) (store.Report, error) {
	return j.Audit(ctx, store.AuditQuery{})
}

func (j journalAt) Audit(ctx context.Context, q store.AuditQuery) (store.Report, error) {
	return readAt(ctx, j, func(r store.Source) (store.Report, error) { return r.Audit(ctx, q) })
}

func (j journalAt) Attest(ctx context.Context, task store.TaskID) (store.Attestation, error) {
	return readAt(ctx, j, func(r store.Source) (store.Attestation, error) { return r.Attest(ctx, task) })
}

func (j journalAt) Originals(ctx context.Context, q store.RecordQuery) ([]store.Original, error) {
	return readAt(ctx, j, func(r store.Source) ([]store.Original, error) { return r.Originals(ctx, q) })
}

// Content's reader outlives the journal that opened it.
func (j journalAt) Content(ctx context.Context, d store.Digest) (io.ReadCloser, error) {
	return readAt(ctx, j, func(r store.Source) (io.ReadCloser, error) { return r.Content(ctx, d) })
}

// home returns the folder whose supervisor would hold the journal, if any.
func (j journalAt) home() (Home, bool) {
	path, err := filepath.EvalSymlinks(j.path)
	if err != nil {
		return "", false
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Home(path), true
	}
	return Home(filepath.Dir(path)), filepath.Base(path) == store.FileName
}

// readAt tries the file first, since only its lock tells for sure whether a
// supervisor runs. One that is starting or leaving holds the lock and does not
// answer, so the two are tried in turn for a while.
func readAt[T any](ctx context.Context, j journalAt, read func(store.Source) (T, error)) (T, error) {
	var none T
	const patience = 10 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		journal, err := j.keys.OpenReadOnly(j.path)
		if err == nil {
			result, err := read(journal)
			if journal.Close(); !errors.Is(err, store.ErrBusy) {
				return result, err
			}
			deadline = time.Now().Add(patience) // it gave way to a supervisor
		} else if !errors.Is(err, store.ErrBusy) {
			return none, err
		}
		if home, ok := j.home(); ok {
			if result, err := read(NewClient(home).Passive()); !errors.Is(err, ErrNotRunning) {
				return result, err
			}
		}
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return none, Failed.Errorf("a process holds the journal at %s and does not answer", j.path).
		WithHint("try again, or read a copy of the file with --journal")
}
