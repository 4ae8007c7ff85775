package store

import (
	"bytes"
	"errors"
)

// An indexAudit folds the records again and compares the result with the stored
// index, without holding a second one.
//
// A stored row names the record that last wrote it. When the fold writes just
// that row at just that record, the row is proven, and from then on it is read
// from the file. So only rows that will change again are held.
type indexAudit struct {
	stored *view
	open   map[string][]byte
	proven int
	seq    uint64
}

func newIndexAudit(stored *view) *indexAudit {
	return &indexAudit{stored: stored, open: map[string][]byte{}}
}

func indexDamage() error { return &DamageError{Cause: "its index does not match its records"} }

func (a *indexAudit) find(key string) []byte {
	if row, ok := a.open[key]; ok {
		return row
	}
	return a.settled(key)
}

// settled returns a stored row that claims to be written by an earlier record.
func (a *indexAudit) settled(key string) []byte {
	row := a.stored.rows(key)
	if seq, _, ok := openRow(row); ok && seq < a.seq {
		return row
	}
	return nil
}

func (a *indexAudit) fold(r Record) error {
	a.seq = r.Seq
	d := newDraft(a.find)
	if err := d.fold(r); errors.Is(err, ErrRefused) {
		return &DamageError{r.Seq, "it or the index is wrong, since " + err.Error()}
	} else if err != nil {
		return err
	}
	for key, row := range d.changes {
		delete(a.open, key)
		switch {
		case a.settled(key) != nil:
			return indexDamage()
		case row == nil:
		case bytes.Equal(row, a.stored.rows(key)):
			a.proven++
		default:
			a.open[key] = row
		}
	}
	return nil
}

func (a *indexAudit) finish(storedRows int) error {
	if len(a.open) > 0 || a.proven != storedRows {
		return indexDamage()
	}
	return nil
}
