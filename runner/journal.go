package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"agentgate/store"
)

// ReadJournal returns a reader of the journal at path, which is a home or a
// journal's file. Each call asks that home's supervisor if it runs, and else
// opens the file for just that call. It starts nothing and changes nothing.
//
// Where there is no journal, calls fail with an error that wraps
// [io/fs.ErrNotExist].
func ReadJournal(path string) store.Reader { return journalAt(path) }

type journalAt string

func (j journalAt) Tasks(ctx context.Context) ([]store.Task, error) {
	return readAt(ctx, j, func(r store.Reader) ([]store.Task, error) { return r.Tasks(ctx) })
}

func (j journalAt) Task(ctx context.Context, idOrName string) (store.Task, error) {
	return readAt(ctx, j, func(r store.Reader) (store.Task, error) { return r.Task(ctx, idOrName) })
}

func (j journalAt) Proposal(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	return readAt(ctx, j, func(r store.Reader) (store.Proposal, error) { return r.Proposal(ctx, id) })
}

func (j journalAt) Proposals(ctx context.Context, q store.ProposalQuery) ([]store.Proposal, error) {
	return readAt(ctx, j, func(r store.Reader) ([]store.Proposal, error) { return r.Proposals(ctx, q) })
}

func (j journalAt) Records(ctx context.Context, q store.RecordQuery) ([]store.Record, error) {
	return readAt(ctx, j, func(r store.Reader) ([]store.Record, error) { return r.Records(ctx, q) })
}

func (j journalAt) Verify(ctx context.Context) (store.Report, error) {
	return readAt(ctx, j, func(r store.Reader) (store.Report, error) { return r.Verify(ctx) })
}

// Content's reader outlives the journal that opened it.
func (j journalAt) Content(ctx context.Context, d store.Digest) (io.ReadCloser, error) {
	return readAt(ctx, j, func(r store.Reader) (io.ReadCloser, error) { return r.Content(ctx, d) })
}

// home returns the folder whose supervisor would hold the journal, if any.
func (j journalAt) home() (Home, bool) {
	path, err := filepath.EvalSymlinks(string(j))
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
func readAt[T any](ctx context.Context, j journalAt, read func(store.Reader) (T, error)) (T, error) {
	var none T
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		journal, err := store.OpenReadOnly(string(j))
		if err == nil {
			result, err := read(journal)
			journal.Close()
			return result, err
		}
		if !errors.Is(err, store.ErrBusy) {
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
	return none, Failed.Errorf("a process holds the journal at %s and does not answer", string(j)).
		WithHint("try again, or read a copy of the file with --journal")
}
