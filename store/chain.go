package store

import (
	"cmp"
	"context"
	"fmt"
)

// A chain checks that headers follow one another: all of a journal's, or all of
// one task's.
type chain struct {
	only  TaskID
	last  point
	tasks map[TaskID]Digest
}

func newChain(only TaskID) *chain { return &chain{only: only, tasks: map[TaskID]Digest{}} }

func (c *chain) follow(h header) error {
	switch whole := c.only == 0; {
	case whole && h.Seq != c.last.seq+1:
		return &DamageError{c.last.seq + 1, fmt.Sprintf("it is missing or was moved: record %d stands in its place", h.Seq)}
	case whole && h.Prev != c.last.hash:
		return brokenAfter(c.last.seq)
	case !whole && h.Task != c.only:
		return &DamageError{h.Seq, fmt.Sprintf("it is not a record of %s", c.only)}
	case h.TaskPrev != c.tasks[h.Task] || h.Seq <= c.last.seq:
		return strayed(h.Seq)
	}
	c.last, c.tasks[h.Task] = h.point(), h.hash
	return nil
}

func brokenAfter(seq uint64) error {
	return &DamageError{max(seq, 1), "the chain breaks between it and its neighbour"}
}

func strayed(seq uint64) error {
	return &DamageError{seq, "it does not follow the last record of its task, so that was changed, removed or moved"}
}

func unlisted(seq uint64) error { return &DamageError{seq, "it is not listed under its task"} }

// leadsOn checks that the next record, or else the head, names h. Whoever mends
// that link has to mend the next too, and so on up to a signature. So a reader who
// reads on meets every forgery, at little cost.
func (v *view) leadsOn(h header, head point) error {
	if err := v.checkSigned(h.point(), head); err != nil || h.Seq >= head.seq {
		return err
	}
	next := v.part(h.Seq+1, headerPart)
	if string(skim(next, `,"prev":"`)) == h.hash.String() {
		return nil
	} else if _, err := openHeader(h.Seq+1, next); err != nil {
		return nil //nolint:nilerr // that record is blamed when its turn comes
	}
	return brokenAfter(h.Seq)
}

// checkEnd checks the headers that lead from a task's last listed record to a
// signature: the next one or, if toHead is set, the head.
func (v *view) checkEnd(ctx context.Context, task TaskID, at point, toHead bool) error {
	head, err := v.signedHead()
	if err != nil {
		return err
	} else if at.seq > head.seq {
		return &DamageError{at.seq, "it was added after the signed head"}
	}
	// The list is not signed, but the task's row cannot be forged without the key.
	if v.journal.key != nil {
		if seq, _, ok := openRow(v.rows(key(taskRows, uint64(task)))); ok && seq > at.seq {
			return unlisted(seq)
		}
	}
	for at.seq < head.seq && (toHead || at.seq%stride != 0) && ctx.Err() == nil {
		stored := v.part(at.seq+1, headerPart)
		hash, err := headerHash(at.seq+1, stored)
		switch {
		case err != nil:
			return err
		case string(skim(stored, `,"prev":"`)) != at.hash.String():
			return brokenAfter(at.seq)
		case taskOf(stored) == task:
			return unlisted(at.seq + 1)
		}
		at = point{at.seq + 1, hash}
	}
	if at.seq == 0 {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), v.checkSigned(at, head))
}
