package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
)

// commitBytes bounds what a copy or an import holds in memory for one commit.
const commitBytes = 4 << 20

func (j *Journal) nextPath() string { return j.db.Path() + ".next" }

// A rewrite is a new database that lacks the chosen tasks' payloads. Its index
// is folded anew, so whatever rows those tasks had are gone too.
type rewrite struct {
	journal *Journal
	next    *boltfile.File
	chosen  map[TaskID]*candidate
	copied  uint64
}

func (j *Journal) rewrite(ctx context.Context, by Actor, chosen map[TaskID]*candidate) error {
	path := j.nextPath()
	_ = os.Remove(path) // Create says so if it matters
	defer func() { _ = os.Remove(path) }()
	var retire func() error
	err := boltfile.Create(path, func(tx *bbolt.Tx) error { return initialise(tx, j.key) })
	r := rewrite{journal: j, chosen: chosen}
	if err == nil {
		r.next, err = boltfile.Open(path, true, 0)
	}
	if err == nil {
		if retire, err = r.run(ctx, by); retire != nil {
			return errors.Join(err, retire())
		}
		r.next.Close()
	}
	return fmt.Errorf("nothing was pruned: %w", err)
}

func (r *rewrite) run(ctx context.Context, by Actor) (retire func() error, err error) {
	j := r.journal
	r.next.NoSync = true
	// The second pass leaves little for the third, which writers wait for.
	for range 2 {
		if err := cmp.Or(r.catchUp(ctx), r.next.Sync()); err != nil {
			return nil, err
		}
	}
	var calls []*call
	var delta Delta
	for _, id := range slices.Sorted(maps.Keys(r.chosen)) {
		gone := r.chosen[id]
		c, err := j.newCall(id, by, Pruned{gone.proposals, gone.why})
		if err != nil {
			return nil, err
		}
		gone.Removed = true
		calls, delta.Tasks = append(calls, c), append(delta.Tasks, gone.Task)
	}

	j.filing.Lock()
	defer j.filing.Unlock()
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	written, err := r.finish(ctx, calls)
	if err != nil {
		return nil, err
	}
	if retire, err = j.db.Replace(r.next); retire != nil {
		j.committed(written, nil, delta)
	}
	return retire, err
}

// catchUp copies the records that the new database lacks.
func (r *rewrite) catchUp(ctx context.Context) error {
	return r.journal.read(ctx, func(v *view) (err error) {
		for last := v.lastSeq(); r.copied < last && err == nil; {
			err = r.journal.update(r.next, func(b *batch) error {
				for size := 0; r.copied < last && size < commitBytes; r.copied++ {
					n, err := r.copy(v, b, r.copied+1)
					if err = cmp.Or(err, ctx.Err()); err != nil {
						return err
					}
					size += n
				}
				// The head is copied, not signed: it is right once the copy has reached it.
				return b.toRecords.Put([]byte(headKey), v.records.Get([]byte(headKey)))
			})
		}
		return err
	})
}

func (r *rewrite) copy(v *view, b *batch, seq uint64) (size int, err error) {
	h, err := v.header(seq)
	if err != nil {
		return 0, err
	}
	record, c := h.record(Withheld{WhyPruned}), r.chosen[h.Task]
	var sealed, list []byte
	if c != nil && seq > c.last {
		return 0, fmt.Errorf("%s was in use meanwhile; try again", h.Task)
	} else if c == nil || !prunable(h) {
		if record, _, err = v.open(h); err != nil {
			return 0, err
		}
		sealed, list = v.part(seq, payloadPart), v.part(seq, listPart)
	}
	stored := v.part(seq, headerPart)
	size = len(stored) + len(sealed)
	for entry := range slices.Chunk(list, listEntry) {
		n, err := copyContent(v, b, contentName(entry))
		if size += n; err != nil {
			return 0, err
		}
	}
	if err := errors.Join(b.addRecord(h, stored, sealed, list), b.refold(record)); err != nil || seq%stride != 0 {
		return size, err
	}
	return size, b.keepCheckpoint(v.part(seq, checkpointPart))
}

func copyContent(v *view, b *batch, name contentName) (size int, err error) {
	if b.content.Get(name[:]) != nil {
		return 0, nil
	}
	stored := v.content.Get(name[:])
	if stored == nil {
		return 0, nil
	}
	return len(stored), b.toContent.Add(name[:], stored)
}

// finish adds the content that awaits a record, and the records of the prune.
func (r *rewrite) finish(ctx context.Context, calls []*call) (written *batch, err error) {
	j := r.journal
	j.mu.Lock()
	waiting := j.recent.beforePrune()
	j.mu.Unlock()
	err = j.read(ctx, func(v *view) error {
		return j.update(r.next, func(b *batch) error {
			for _, name := range waiting {
				if _, err := copyContent(v, b, name); err != nil {
					return err
				}
			}
			written = b
			err := b.write(nil, calls)
			for _, c := range calls {
				err = cmp.Or(c.err, err)
			}
			return err
		})
	})
	return written, err
}

// sweepPruned deletes the files that the database has no use for. If a crash
// cuts it short, the next prune goes on.
func (j *Journal) sweepPruned(ctx context.Context) error {
	// A file is in the buffer by the time that it can be listed, and in the
	// database before it leaves the buffer.
	used := map[Digest]bool{}
	j.filing.Lock()
	entries, _ := os.ReadDir(string(j.beside)) // there may be none
	j.mu.Lock()
	for _, stored := range j.buffer {
		used[Digest(stored)] = true
	}
	j.mu.Unlock()
	j.filing.Unlock()
	if len(entries) == 0 {
		return nil
	}
	return j.read(ctx, func(v *view) (err error) {
		for name := range v.content.From(nil) {
			if stored := storedContent(v.content.Get(name)); stored.wellFormed() && stored.form() == formBeside {
				used[Digest(stored)] = true
			}
		}
		for _, entry := range entries {
			var sum Digest
			var task TaskID
			name := []byte(entry.Name())
			if sum.UnmarshalText(name) == nil && !used[sum] ||
				task.UnmarshalText(name) == nil && v.rows(key(prunedTasks, uint64(task))) != nil {
				err = errors.Join(err, os.RemoveAll(filepath.Join(string(j.beside), entry.Name())))
			}
		}
		return err
	})
}
