package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"agentgate/store/internal/boltfile"
)

const (
	// insideLimit is the largest content that is kept in the database.
	insideLimit = 256 << 10
	// bufferLimit is how much content may wait for the next record.
	bufferLimit = 16 << 20
)

// bufferCost counts a content's bookkeeping too, so that tiny ones are bounded.
func bufferCost(stored []byte) int { return cap(stored) + 128 }

// Put implements [Contents].
func (j *Journal) Put(r io.Reader) (d Digest, size int64, err error) {
	if j.db.IsReadOnly() {
		return Digest{}, 0, errors.New("the journal is open only for reading")
	}
	start, err := io.ReadAll(io.LimitReader(r, insideLimit+1))
	if err != nil {
		return Digest{}, 0, err
	}
	stored := []byte{formBeside}
	if len(start) <= insideLimit {
		d, size, stored = Sum(start), int64(len(start)), slices.Concat([]byte{formPlain}, start)
	} else if d, size, err = j.beside.put(io.MultiReader(bytes.NewReader(start), r)); err != nil {
		return Digest{}, 0, err
	}
	if err := j.hold(d, stored); err != nil {
		return Digest{}, 0, err
	}
	return d, size, nil
}

// hold buffers content that the database lacks.
func (j *Journal) hold(d Digest, stored []byte) error {
	var known bool
	err := j.read(context.Background(), func(v *view) error {
		old := boltfile.Get(v.content, d[:])
		if known = old != nil; known && !bytes.Equal(old, stored) {
			return contentDamage(d, altered)
		}
		return nil
	})
	if err != nil || known {
		return err
	}
	j.mu.Lock()
	full := j.buffered+bufferCost(stored) > bufferLimit
	j.mu.Unlock()
	if full {
		if err := j.submit(&call{}); err != nil {
			return err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.buffer[d] == nil {
		j.buffer[d] = stored
		j.buffered += bufferCost(stored)
	}
	return nil
}

// addContents stores contents, and adds them to the list of the record that
// comes next. That record's header seals the list, so content cannot go unseen.
func (v *view) addContents(contents map[Digest][]byte, next uint64) error {
	var added []byte
	for _, d := range slices.SortedFunc(maps.Keys(contents), func(a, b Digest) int { return bytes.Compare(a[:], b[:]) }) {
		if boltfile.Get(v.content, d[:]) != nil {
			continue
		}
		if err := boltfile.Put(v.content, d[:], contents[d]); err != nil {
			return err
		}
		added = append(added, d[:]...)
	}
	if added == nil {
		return nil
	}
	list, err := boltfile.Take(v.records, partKey(next, listPart))
	if err != nil {
		return err
	}
	if list == nil {
		list = salted(nil)
	}
	return boltfile.Put(v.records, partKey(next, listPart), append(list, added...))
}

// Content implements [ContentReader].
func (j *Journal) Content(ctx context.Context, d Digest) (io.ReadCloser, error) {
	j.mu.Lock()
	stored := j.buffer[d]
	j.mu.Unlock()
	if stored == nil {
		err := j.read(ctx, func(v *view) error {
			stored = boltfile.Get(v.content, d[:])
			stored = bytes.Clone(stored[:min(len(stored), 1+insideLimit)])
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if stored == nil {
		return nil, fmt.Errorf("content %s: %w", d.Short(), ErrNotFound)
	}
	return j.openContent(d, stored)
}

func (j *Journal) openContent(d Digest, stored []byte) (io.ReadCloser, error) {
	switch {
	case len(stored) == 1 && stored[0] == formBeside:
		return j.beside.open(d)
	case len(stored) == 0 || stored[0] != formPlain || Sum(stored[1:]) != d:
		return nil, contentDamage(d, altered)
	}
	return io.NopCloser(bytes.NewReader(stored[1:])), nil
}

// What can be wrong with content.
const (
	altered = "does not match its digest"
	missing = "is missing"
)

func contentDamage(d Digest, fault string) *DamageError {
	return &DamageError{Cause: fmt.Sprintf("content %s %s", d.Short(), fault)}
}
