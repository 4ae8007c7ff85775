package store

import (
	"cmp"
	"context"
	"iter"
)

// A page of records ends at whichever of these it reaches first.
const (
	pageRecords = 1000
	pageBytes   = 4 << 20
)

// Records implements [Reader]. A page stops short of a damaged record, so that
// all before it can be read; the next call then fails.
func (j *Journal) Records(ctx context.Context, q RecordQuery) ([]Record, error) {
	return pageOf(ctx, j, q, func(v *view, h header) (Record, int, error) {
		if q.HeadersOnly {
			return h.record(Withheld{WhyLocked}), 0, nil
		}
		return v.open(h)
	})
}

// Last returns the number of the last record, or 0.
func (j *Journal) Last(ctx context.Context) (seq uint64, err error) {
	err = j.peek(ctx, func(v *view) error {
		seq = v.lastSeq()
		return nil
	})
	return seq, err
}

// pageOf returns what open makes of the next records that q picks.
func pageOf[T any](ctx context.Context, j *Journal, q RecordQuery, open func(*view, header) (item T, size int, err error)) ([]T, error) {
	read := j.read
	if q.HeadersOnly {
		read = j.peek
	}
	var page []T
	err := read(ctx, func(v *view) error {
		total, inThread := 0, v.threadAfter(q)
		head, _ := v.claimedHead()
		for seq := range v.seqs(q) {
			if len(page) == pageRecords || total >= pageBytes || ctx.Err() != nil {
				return ctx.Err()
			}
			h, err := v.header(seq)
			if err != nil {
				return err
			}
			if j.imported == nil { // an import has checked
				if err := cmp.Or(inThread(h), v.leadsOn(h, head)); err != nil {
					return err
				}
			}
			if q.skips(h.Type) {
				continue
			}
			item, size, err := open(v, h)
			if err != nil {
				return err
			}
			page, total = append(page, item), total+size
		}
		if len(page) > 0 {
			return nil // the next call tells how they end
		}
		return v.ending(ctx, q.Task)
	})
	if len(page) > 0 {
		return page, nil
	}
	return nil, err
}

func (q RecordQuery) skips(t Type) bool {
	return q.NoOutput && t == (Output{}).eventType() || q.NoExecs && (t == (Execs{}).eventType() || t == (Connections{}).eventType())
}

func (v *view) seqs(q RecordQuery) iter.Seq[uint64] {
	if from := v.journal.imported; q.Task == 0 && from != nil {
		q.Task = from.report.Task
	}
	if q.Task != 0 {
		return v.thread(q.Task, q.After)
	}
	return func(yield func(uint64) bool) {
		for seq, last := q.After, v.lastSeq(); seq < last && yield(seq+1); {
			seq++
		}
	}
}

// threadAfter returns a check that each header in turn is the next of q's task, if it names one.
func (v *view) threadAfter(q RecordQuery) func(header) error {
	if q.Task == 0 {
		return func(header) error { return nil }
	}
	last, err := v.hashOf(q.After)
	known := q.After == 0 || err == nil && taskOf(v.part(q.After, headerPart)) == q.Task
	return func(h header) error {
		if h.Task != q.Task {
			return &DamageError{h.Seq, "it is listed under another task"}
		} else if known && h.TaskPrev != last {
			return strayed(h.Seq)
		}
		last, known = h.hash, true
		return nil
	}
}

// ending returns why a task's records, or all, may not end where they seem to.
func (v *view) ending(ctx context.Context, task TaskID) error {
	if from := v.journal.imported; from != nil {
		return from.fault
	}
	if task != 0 {
		seq := v.lastOf(task)
		hash, err := v.hashOf(seq)
		if err == nil {
			err = v.checkEnd(ctx, task, point{seq, hash}, false)
		}
		if err != nil {
			return err
		}
	}
	if !v.journal.db.IsReadOnly() {
		return nil // a writer checked as it opened
	}
	_, err := v.soundHead()
	return err
}
