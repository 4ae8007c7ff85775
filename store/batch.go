package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
)

// A batch writes one commit.
type batch struct {
	*view
	db                                       *boltfile.File
	tx                                       *bbolt.Tx
	toRecords, toThreads, toIndex, toContent boltfile.Bucket

	head      point
	taskHeads map[TaskID]Digest
	// tasks and proposals are those whose rows changed, and named is the content
	// that the records name.
	tasks     []TaskID
	proposals []ProposalID
	named     []contentName
}

// Tree implements [boltfile.Trees].
func (b *batch) Tree(name string) boltfile.Tree {
	if bucket, ok := b.db.Bucket(b.tx, name); ok {
		return bucket
	}
	return nil
}

// update commits to db, which is j's or is to replace it.
func (j *Journal) update(db *boltfile.File, write func(*batch) error) error {
	return explained(db.Update(func(tx *bbolt.Tx) (err error) {
		b := &batch{db: db, tx: tx, taskHeads: map[TaskID]Digest{}}
		if b.view, err = j.newView(b); err != nil {
			return err
		}
		b.toRecords, b.toThreads = b.records.(boltfile.Bucket), b.threads.(boltfile.Bucket)
		b.toIndex, b.toContent = b.index.(boltfile.Bucket), b.content.(boltfile.Bucket)
		b.toRecords.FillPercent = 1 // keys only ascend
		b.head, _ = b.claimedHead()
		return write(b)
	}))
}

// write records each call that the fold accepts, and signs the result.
func (b *batch) write(contents map[contentName]storedContent, calls []*call) error {
	if j := b.journal; b.head != j.head { // a commit that seemed to fail did not, or the file was tampered with
		if _, err := b.soundHead(); err != nil {
			return err
		}
		clear(j.taskHeads)
	}
	for _, name := range slices.SortedFunc(maps.Keys(contents), contentName.compare) {
		if err := b.addContent(name, contents[name]); err != nil {
			return err
		}
	}
	accepted := false
	for _, c := range calls {
		d := newDraft(b.rows)
		for i := 0; i < len(c.entries) && c.err == nil; i++ {
			c.err = d.fold(Record{Seq: b.head.seq + 1 + uint64(i), Task: c.task, Event: c.entries[i].event})
		}
		var lists [][]byte
		if c.err == nil {
			lists, c.err = b.listsOf(c)
		}
		if c.err != nil {
			continue
		}
		if err := b.addCall(c, lists); err != nil {
			return err
		}
		if err := b.addRows(d); err != nil {
			return err
		}
		accepted = true
	}
	if !accepted {
		return errNothingToCommit
	}
	return b.sign()
}

func (b *batch) sign() error {
	return b.toRecords.Put([]byte(headKey), b.head.signedAsHead(b.journal.key))
}

func (b *batch) addContent(name contentName, stored storedContent) error {
	if b.content.Get(name[:]) != nil {
		return nil
	}
	return b.toContent.Add(name[:], stored)
}

// listsOf returns each entry's list of content.
func (b *batch) listsOf(c *call) ([][]byte, error) {
	lists := make([][]byte, len(c.entries))
	for i, e := range c.entries {
		for _, d := range e.content {
			name := b.journal.nameOf(d)
			stored := storedContent(b.content.Get(name[:]))
			if !stored.wellFormed() {
				return nil, fmt.Errorf("content %s was pruned a moment before it was to be recorded; try again", d.Short())
			}
			lists[i], b.named = append(append(lists[i], name[:]...), stored.sum()...), append(b.named, name)
		}
	}
	return lists, nil
}

// taskHead returns the hash of a task's last record.
func (b *batch) taskHead(task TaskID) (Digest, error) {
	if last, ok := b.taskHeads[task]; ok {
		return last, nil
	} else if last, ok := b.journal.taskHeads[task]; ok {
		return last, nil
	} else if task != 0 && b.rows(key(taskRows, uint64(task))) == nil && b.rows(key(prunedTasks, uint64(task))) == nil {
		return Digest{}, nil
	}
	return b.hashOf(b.lastOf(task))
}

func (b *batch) addCall(c *call, lists [][]byte) error {
	if len(c.entries) == 0 {
		return nil
	}
	last, err := b.taskHead(c.task)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	for i, e := range c.entries {
		h := header{
			Seq: b.head.seq + 1, Time: now, Task: c.task, Type: e.event.eventType(), Actor: Text(c.actor),
			Prev: b.head.hash, TaskPrev: last, Payload: e.payloadSum, Sealed: e.sealedSum,
		}
		if lists[i] != nil {
			h.Contents = Sum(lists[i])
		}
		stored := h.encode()
		if err := errors.Join(b.addRecord(h, stored, e.sealed, lists[i]), b.checkpoint()); err != nil {
			return err
		}
		last = h.hash
	}
	b.taskHeads[c.task] = last
	return nil
}

// addRecord stores the parts that a record has, and makes it the head.
func (b *batch) addRecord(h header, stored, sealed, list []byte) error {
	b.head = h.point()
	for _, part := range []struct {
		letter byte
		value  []byte
	}{{listPart, list}, {headerPart, stored}, {payloadPart, sealed}} {
		if part.value == nil {
			continue
		}
		if err := b.toRecords.Add(partKey(h.Seq, part.letter), part.value); err != nil {
			return err
		}
	}
	return nil
}

// checkpoint signs the head if a checkpoint is due.
func (b *batch) checkpoint() error {
	if b.head.seq%stride != 0 {
		return nil
	}
	return b.keepCheckpoint(b.journal.key.Sign(b.head.statement(asCheckpoint)))
}

// keepCheckpoint stores the head's checkpoint, and lists the records since the last.
func (b *batch) keepCheckpoint(signature []byte) error {
	for seq := b.head.seq - stride + 1; seq <= b.head.seq; seq++ {
		stored := b.part(seq, headerPart)
		if _, err := headerHash(seq, stored); err != nil {
			return err
		}
		if err := b.toThreads.Put(threadKey(taskOf(stored), seq), []byte{}); err != nil {
			return err
		}
	}
	return b.toRecords.Put(partKey(b.head.seq, checkpointPart), signature)
}

// refold applies a record that is not new to the index.
func (b *batch) refold(r Record) error {
	d := newDraft(b.rows)
	if err := d.fold(r); errors.Is(err, ErrRefused) {
		return &DamageError{r.Seq, "it cannot be, since " + err.Error()}
	} else if err != nil {
		return err
	}
	return b.addRows(d)
}

func (b *batch) addRows(d *draft) error {
	if len(d.changes) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.changes)) {
		switch name[:1] {
		case taskRows:
			b.tasks = append(b.tasks, TaskID(lastNumber([]byte(name))))
		case proposalRows:
			b.proposals = append(b.proposals, ProposalID(lastNumber([]byte(name))))
		}
		if err := b.putRow(name, d.changes[name]); err != nil {
			return err
		}
	}
	return nil
}
