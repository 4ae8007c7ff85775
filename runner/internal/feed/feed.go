// Package feed carries a live task's output to those who watch it, and to the
// journal.
//
// The client that ran the task gets every byte, and holds the task back if it
// reads slowly. Anyone else who falls behind loses output instead.
package feed

import (
	"context"
	"slices"
	"sync"

	"agentgate/runner"
	"agentgate/store"
)

// Bounds in bytes on what is kept in memory.
const (
	// Recent is what a viewer who joins late is shown.
	Recent = 256 << 10
	behind = 4 * Recent
)

// A Feed is one task's messages. Its zero value is not usable.
type Feed struct {
	mu      sync.Mutex
	changed *sync.Cond
	recent  queue
	// size is the terminal's before the first of the recent messages.
	size    store.Size
	viewers []*Viewer
}

// New returns the feed of a task whose terminal, if it has one, has this size.
func New(size store.Size) *Feed {
	f := &Feed{size: size}
	f.changed = sync.NewCond(&f.mu)
	return f
}

// Publish hands a message to every viewer, and never waits.
func (f *Feed) Publish(m runner.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range f.viewers {
		if !v.holds && v.queue.bytes > behind {
			v.queue = queue{}
			v.queue.push(runner.Message{Notice: "some output was skipped; `agentgate replay` has it"})
		}
		v.queue.push(m)
	}
	if m.Notice == "" {
		f.recent.push(m)
	}
	for f.recent.bytes > Recent && len(f.recent.messages) > 1 {
		if old := f.recent.pop(); old.Size != nil {
			f.size = *old.Size
		}
	}
	f.changed.Broadcast()
}

// WaitForRoom returns once no viewer holds the task back.
func (f *Feed) WaitForRoom() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for slices.ContainsFunc(f.viewers, func(v *Viewer) bool { return v.holds && v.queue.bytes > Recent }) {
		f.changed.Wait()
	}
}

// LetGo ends all holding back, so that a task can be stopped.
func (f *Feed) LetGo() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range f.viewers {
		v.holds = false
	}
	f.changed.Broadcast()
}

// Join adds a viewer, who starts with the recent messages.
func (f *Feed) Join(holds bool) *Viewer {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := &Viewer{feed: f, holds: holds}
	if !holds && f.size != (store.Size{}) {
		v.queue.push(runner.Message{Size: new(f.size)})
	}
	for _, m := range f.recent.messages {
		v.queue.push(m)
	}
	if !holds {
		v.queue.push(runner.Message{Live: true})
	}
	f.viewers = append(f.viewers, v)
	return v
}

// A Viewer is one client's place in a feed.
type Viewer struct {
	feed  *Feed
	holds bool
	queue queue
}

// Next waits for a message. Those that are queued come before ctx's error.
func (v *Viewer) Next(ctx context.Context) (runner.Message, error) {
	f := v.feed
	defer context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changed.Broadcast()
	})()
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(v.queue.messages) == 0 {
		if err := ctx.Err(); err != nil {
			return runner.Message{}, err
		}
		f.changed.Wait()
	}
	f.changed.Broadcast()
	return v.queue.pop(), nil
}

// Leave removes the viewer.
func (v *Viewer) Leave() {
	f := v.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.viewers = slices.DeleteFunc(f.viewers, func(other *Viewer) bool { return other == v })
	f.changed.Broadcast()
}

type queue struct {
	messages []runner.Message
	bytes    int
}

func (q *queue) push(m runner.Message) {
	q.messages = append(q.messages, m)
	q.bytes += weight(m)
}

func (q *queue) pop() runner.Message {
	m := q.messages[0]
	q.messages[0] = runner.Message{}
	q.messages = q.messages[1:]
	q.bytes -= weight(m)
	return m
}

func weight(m runner.Message) int {
	const overhead = 100
	return overhead + len(m.Stdout) + len(m.Stderr) + len(m.Notice)
}

// Message returns the message that brings a recorded chunk, if it is not input.
func Message(chunk store.Chunk) (m runner.Message, ok bool) {
	switch chunk.Stream {
	case store.Stdin:
		return m, false
	case store.Stdout:
		m.Stdout = chunk.Data
	case store.Stderr:
		m.Stderr = chunk.Data
	default:
		m.Size = &chunk.Size
	}
	return m, true
}
