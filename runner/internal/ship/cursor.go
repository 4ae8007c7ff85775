package ship

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// A cursor names the last record that a receiver has had. The hash tells a
// journal that was replaced, or put back from a copy, from the one that it was.
type cursor struct {
	Seq  uint64       `json:"seq"`
	Hash store.Digest `json:"hash"`
}

// cursorAt returns the cursor of a record, or zero if the journal has none there.
func cursorAt(ctx context.Context, journal *store.Journal, seq uint64) (cursor, error) {
	if seq == 0 {
		return cursor{}, nil
	}
	page, err := journal.Records(ctx, store.RecordQuery{After: seq - 1})
	if len(page) == 0 {
		return cursor{}, err
	}
	return cursor{page[0].Seq, page[0].Hash}, nil
}

// loadCursor returns where a receiver stands. In doubt that is the start, since
// a record may come twice and must not be missed.
func loadCursor(ctx context.Context, journal *store.Journal, path string, fromNow bool) (cursor, error) {
	var kept cursor
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && fromNow:
		last, err := journal.Last(ctx)
		if err == nil {
			kept, err = cursorAt(ctx, journal, last)
		}
		if err != nil {
			return kept, err
		}
		return kept, kept.save(path)
	case err != nil || json.Unmarshal(data, &kept) != nil:
		return cursor{}, nil //nolint:nilerr // the start
	}
	found, err := cursorAt(ctx, journal, kept.Seq)
	if found != kept {
		return cursor{}, err
	}
	return kept, nil
}

func (c cursor) save(path string) error {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return hostfile.WriteFrom(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(c) })
}
