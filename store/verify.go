package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
)

// Verify implements [Reader]. It checks the journal as one commit left it, while
// writers go on. Its memory follows the number of tasks, not of records.
func (j *Journal) Verify(ctx context.Context) (Report, error) {
	var report Report
	err := guard(func() error {
		tx, layout, err := j.pin()
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err := layout.Check(); err != nil {
			return err
		}
		v, err := j.newView(tx)
		if err != nil {
			return err
		}
		a := audit{view: v, journal: j, taskHeads: map[TaskID]Digest{}, rows: newIndexAudit(v)}
		if err := a.run(ctx); err != nil {
			return err
		}
		report = a.Report
		return nil
	})
	return report, err
}

// pin begins a read, and finds the pages that it sees.
func (j *Journal) pin() (*bbolt.Tx, boltfile.Layout, error) {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	layout, err := j.db.Layout()
	if err != nil {
		return nil, layout, err
	}
	tx, err := j.db.Begin(false)
	return tx, layout, err
}

// An audit is one run of Verify.
type audit struct {
	*view
	Report
	journal   *Journal
	taskHeads map[TaskID]Digest
	rows      *indexAudit
	parts     int // of records, that were checked
	resident  int // an estimate of the bytes of the file that are in memory
	// later is the first fault of the index, or the first record that is too new
	// to fold. It waits, since a wrong record further on may be its cause.
	later error
}

func (a *audit) run(ctx context.Context) error {
	for last := a.lastSeq(); a.Records < last; a.Records++ {
		if err := cmp.Or(ctx.Err(), a.next(ctx, a.Records+1)); err != nil {
			return err
		}
	}
	if list := a.part(a.Records+1, listPart); len(list) > saltSize {
		if err := a.checkList(ctx, 0, list[1+saltSize:]); err != nil {
			return err
		}
	}
	switch threads := uint64(a.countKeys(a.threads)); {
	case threads > a.Records:
		return &DamageError{a.Records + 1, "it is missing"}
	case a.later != nil:
		return a.later
	case a.countKeys(a.records) != a.parts:
		return &DamageError{Cause: "it holds a part of a record that is not in the chain"}
	case a.countKeys(a.content) != a.Contents+a.Unchecked:
		return &DamageError{Cause: "it holds content that no record lists"}
	}
	return a.rows.finish(a.countKeys(a.index))
}

func (a *audit) next(ctx context.Context, seq uint64) error {
	h, err := a.header(seq)
	switch {
	case err != nil:
		return err
	case h.Prev != a.Head:
		return &DamageError{max(seq-1, 1), "the chain breaks between it and its neighbour"}
	case h.TaskPrev != a.taskHeads[h.Task]:
		return &DamageError{seq, "it does not follow the last record of its task"}
	}
	a.Head, a.taskHeads[h.Task] = h.hash, h.hash
	a.parts += 2

	payload := a.part(seq, payloadPart)
	a.touched(len(payload))
	r, err := h.open(payload)
	if err != nil && !errors.Is(err, ErrNewer) {
		return err
	}
	if err == nil && a.threads.Get(threadKey(h.Task, seq)) == nil {
		err = &DamageError{seq, "it is not listed under its task"}
	}
	if a.later = cmp.Or(a.later, err); a.later == nil {
		a.later = a.rows.fold(r)
	}

	if h.Contents.IsZero() {
		return nil
	}
	list, ok := unsalted(a.part(seq, listPart), h.Contents)
	if !ok {
		return &DamageError{seq, "its list of content does not match its digest"}
	}
	return a.checkList(ctx, seq, list)
}

func (a *audit) checkList(ctx context.Context, seq uint64, list []byte) error {
	a.parts++
	if len(list)%sha256.Size != 0 {
		return &DamageError{seq, "a list of content is malformed"}
	}
	for d := range slices.Chunk(list, sha256.Size) {
		switch err := a.checkContent(ctx, Digest(d)); {
		case err == nil:
			a.Contents++
		case errors.Is(err, ErrNotFound):
			a.Unchecked++
		default:
			if damage, ok := errors.AsType[*DamageError](err); ok {
				damage.Seq = seq
			}
			return err
		}
	}
	return nil
}

func (a *audit) checkContent(ctx context.Context, d Digest) error {
	stored := boltfile.Get(a.content, d[:])
	if stored == nil {
		return contentDamage(d, missing)
	}
	a.touched(len(stored) + 64<<10) // keys are random, and the kernel maps their neighbours
	r, err := a.journal.openContent(d, stored)
	if err != nil {
		return err
	}
	defer r.Close()
	for err == nil {
		_, err = io.CopyN(io.Discard, r, 1<<20)
		err = cmp.Or(err, ctx.Err())
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (a *audit) countKeys(b *bbolt.Bucket) (n int) {
	c := b.Cursor()
	for k, _ := c.First(); k != nil; k, _ = c.Next() {
		n++
		a.touched(0)
	}
	return n
}

// touched notes that a value was read, and keeps the memory in use bounded.
func (a *audit) touched(size int) {
	if a.resident += size + 4<<10; a.resident > 16<<20 {
		a.resident = 0
		boltfile.Shed(a.records.Tx())
	}
}
