package store

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"agentgate/store/internal/boltfile"
)

// A call is one Append on its way to a commit. One with no events asks only for
// the buffered content to be committed.
type call struct {
	task     TaskID
	actor    Actor
	events   []Event
	payloads [][]byte

	done chan struct{}
	err  error
}

// Append records events of a task, or of none if task is zero. When it returns
// nil they are all durable, with all content that was put before. When the fold
// refuses one, none is recorded, and the error wraps [ErrRefused].
func (j *Journal) Append(task TaskID, actor Actor, events ...Event) error {
	c := &call{task: task, actor: actor, events: events}
	for _, e := range events {
		body, err := encodeEvent(e)
		if err != nil {
			return err
		}
		c.payloads = append(c.payloads, salted(body))
	}
	return j.submit(c)
}

// submit queues c and waits for its commit. Whoever gets the turn commits all
// that is queued, so calls share a commit just when they had to wait anyway.
func (j *Journal) submit(c *call) error {
	c.done = make(chan struct{})
	j.mu.Lock()
	j.queue = append(j.queue, c)
	j.mu.Unlock()
	select {
	case <-c.done:
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
		select {
		case <-c.done:
		default:
			runtime.Gosched() // callers that the last commit woke may be about to queue
			j.commit()
		}
	}
	return c.err
}

// errNothingToCommit spares the disk when every call was refused.
var errNothingToCommit = errors.New("nothing to commit")

func (j *Journal) commit() {
	j.mu.Lock()
	calls, contents, observers := j.queue, maps.Clone(j.buffer), j.observers
	j.queue = nil
	j.mu.Unlock()

	var b batch
	var delta Delta
	err := j.transact(j.db.Update, func(v *view) (err error) {
		if err := b.write(v, contents, calls); err != nil || len(observers) == 0 {
			return err
		}
		delta, err = b.delta()
		return err
	})
	if err == nil {
		j.committed(&b, contents)
	}
	if err == nil && len(delta.Tasks)+len(delta.Proposals) > 0 {
		for _, observe := range observers {
			observe(delta)
		}
	}
	for _, c := range calls {
		if c.err == nil && err != nil {
			c.err = fmt.Errorf("cannot write the journal: %w", err)
		}
		close(c.done)
	}
}

func (j *Journal) committed(b *batch, contents map[Digest][]byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
	for d, stored := range contents {
		delete(j.buffer, d)
		j.buffered -= bufferCost(stored)
	}
	for _, id := range b.tasks {
		j.lastTask = max(j.lastTask, id)
	}
	for _, id := range b.proposals {
		j.lastProposal = max(j.lastProposal, id)
	}
}

// A batch writes the calls of one commit.
type batch struct {
	*view
	seq  uint64
	head Digest
	// list is the digest of the list of content that the next record seals.
	list Digest
	// tasks and proposals are those whose rows changed.
	tasks     []TaskID
	proposals []ProposalID
}

func (b *batch) write(v *view, contents map[Digest][]byte, calls []*call) (err error) {
	b.view, b.seq = v, v.lastSeq()
	v.records.FillPercent = 1 // keys only ascend
	if b.head, err = v.hashOf(b.seq); err != nil {
		return err
	}
	if err := v.addContents(contents, b.seq+1); err != nil {
		return err
	}
	if list := v.part(b.seq+1, listPart); len(list) > 0 {
		b.list = saltedSum(list)
	}
	result := errNothingToCommit
	for _, c := range calls {
		d := newDraft(v.rows)
		for i := 0; i < len(c.events) && c.err == nil; i++ {
			c.err = d.fold(Record{Seq: b.seq + 1 + uint64(i), Task: c.task, Event: c.events[i]})
		}
		if c.err != nil {
			continue
		}
		if err := b.addRecords(c); err != nil {
			return err
		}
		if err := b.addRows(d); err != nil {
			return err
		}
		result = nil
	}
	return result
}

func (b *batch) addRecords(c *call) error {
	taskHead, err := b.hashOf(greatest(b.threads, key("", uint64(c.task))))
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	for i, e := range c.events {
		b.seq++
		h := header{
			Seq: b.seq, Time: now, Task: c.task, Type: e.eventType(), Actor: Text(c.actor),
			Prev: b.head, TaskPrev: taskHead, Payload: saltedSum(c.payloads[i]),
		}
		h.Contents, b.list = b.list, Digest{}
		err := errors.Join(
			boltfile.Put(b.records, partKey(b.seq, headerPart), h.seal()),
			boltfile.Put(b.records, partKey(b.seq, payloadPart), c.payloads[i]),
			b.threads.Put(threadKey(c.task, b.seq), []byte{}),
		)
		if err != nil {
			return err
		}
		b.head, taskHead = h.hash, h.hash
	}
	return nil
}

func (b *batch) addRows(d *draft) (err error) {
	for _, name := range slices.Sorted(maps.Keys(d.changes)) {
		k := []byte(name)
		switch name[:1] {
		case taskRows:
			b.tasks = append(b.tasks, TaskID(lastNumber(k)))
		case proposalRows:
			b.proposals = append(b.proposals, ProposalID(lastNumber(k)))
		}
		if row := d.changes[name]; row == nil {
			err = b.index.Delete(k)
		} else {
			err = b.index.Put(k, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
