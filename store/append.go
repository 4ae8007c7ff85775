package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime"
)

// A call is one Append on its way to a commit. One with no events asks only for
// the buffered content to be committed.
type call struct {
	task    TaskID
	actor   Actor
	entries []entry

	done chan struct{}
	err  error
}

// An entry is an event, made ready to be stored before its caller's turn.
type entry struct {
	event Event
	// content is what the event names.
	content               []Digest
	sealed                []byte
	payloadSum, sealedSum Digest
}

// Append records events of a task, or of none if task is zero. When it returns
// nil they are all durable and signed, with all content that was put before.
// When the fold refuses one, none is recorded, and the error wraps [ErrRefused].
func (j *Journal) Append(task TaskID, actor Actor, events ...Event) error {
	if !j.writable() {
		return errReadOnly
	}
	for _, e := range events {
		if _, ok := e.(Pruned); ok {
			return refusef("only Prune may say that a task is pruned")
		}
	}
	c, err := j.newCall(task, actor, events...)
	if err != nil {
		return err
	}
	return j.submit(c)
}

func (j *Journal) newCall(task TaskID, actor Actor, events ...Event) (*call, error) {
	c := &call{task: task, actor: actor, entries: make([]entry, len(events))}
	if len(actor) > maxHeader/8 {
		return nil, refusef("its actor's name is too long")
	}
	for i, event := range events {
		body, err := encodeEvent(event)
		if err != nil {
			return nil, err
		}
		if p, ok := event.(Proposed); ok && p.Digest != p.Request.Sum(task) {
			return nil, refusef("the digest of %s is not that of its request", p.Proposal)
		}
		// JSON alters a plain string that is not UTF-8, and the index must follow what is stored.
		if bytes.Contains(body, []byte(`\ufffd`)) {
			if event, err = decodeEvent(event.eventType(), body); err != nil {
				return nil, err
			}
		}
		content, err := j.namedBy(event)
		if err != nil {
			return nil, err
		}
		payload := envelope{content}.wrap(body)
		if !withinLimits(payload) {
			return nil, refusef("a record holds at most %d MiB and %d values", maxPayload>>20, maxValues)
		}
		sealed := j.key.Payloads.Seal(nil, payload, nil)
		c.entries[i] = entry{event, content, sealed, Sum(payload), Sum(sealed)}
	}
	return c, nil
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
			j.gather()
			j.commit()
		}
	}
	return c.err
}

// gather lets the callers that the last commit woke queue again, for as long as
// they keep coming. Without it, busy writers fall into two halves that take turns.
func (j *Journal) gather() {
	for idle, before := 0, 0; idle < 3; idle++ {
		j.mu.Lock()
		queued := len(j.queue)
		j.mu.Unlock()
		if queued >= j.crowd {
			return
		} else if queued > before {
			idle, before = 0, queued
		}
		runtime.Gosched()
	}
}

// errNothingToCommit spares the disk when every call was refused.
var errNothingToCommit = errors.New("nothing to commit")

func (j *Journal) commit() {
	j.mu.Lock()
	calls, contents, observers := j.queue, maps.Clone(j.buffer), j.observers
	j.queue = nil
	j.mu.Unlock()

	var written *batch
	var delta Delta
	err := j.update(j.db, func(b *batch) (err error) {
		if err := b.write(contents, calls); err != nil {
			return err
		}
		if written = b; len(observers) > 0 {
			delta, err = b.delta()
		}
		return err
	})
	if err == nil {
		j.committed(written, contents, delta)
	}
	j.mu.Lock()
	j.crowd = len(calls) + len(j.queue)
	j.mu.Unlock()
	for _, c := range calls {
		if c.err == nil && err != nil {
			c.err = fmt.Errorf("cannot write the journal: %w", err)
		}
		close(c.done)
	}
}

// maxTaskHeads bounds the tasks whose last hash is remembered.
const maxTaskHeads = 4096

// committed takes note of a commit, and tells of it. The caller has the turn.
func (j *Journal) committed(b *batch, contents map[contentName]storedContent, delta Delta) {
	if j.head = b.head; len(j.taskHeads) > maxTaskHeads {
		clear(j.taskHeads)
	}
	maps.Copy(j.taskHeads, b.taskHeads)
	j.mu.Lock()
	for name, stored := range contents {
		delete(j.buffer, name)
		j.buffered -= stored.cost()
	}
	for _, name := range b.named {
		j.recent.settle(name)
	}
	for _, id := range b.tasks {
		j.lastTask = max(j.lastTask, id)
	}
	for _, id := range b.proposals {
		j.lastProposal = max(j.lastProposal, id)
	}
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
	observers := j.observers
	j.mu.Unlock()
	if len(delta.Tasks)+len(delta.Proposals) > 0 {
		for _, observe := range observers {
			observe(delta)
		}
	}
}

// Changed returns a channel that is closed at the next commit.
func (j *Journal) Changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	return j.changed
}
