package supervisor

import (
	"sync"
	"time"

	"agentgate/store"
)

// batchTime is how long an entry waits for others before it is recorded.
const batchTime = 250 * time.Millisecond

// traffic journals the connections of one sandbox, in batches.
type traffic struct {
	journal *store.Journal
	task    store.TaskID
	// writing keeps records in order.
	writing sync.Mutex
	// holders may still add an entry.
	holders sync.WaitGroup

	mu      sync.Mutex
	used    map[string]bool
	pending []store.Connection
	timer   *time.Timer
	// room is how many more bytes are recorded. Nothing passes once it is used up.
	room   int64
	failed error
	closed bool
}

// once makes an event durable, unless one with that key is.
func (tr *traffic) once(key string, by store.Actor, event store.Event) error {
	if tr.seen(key) {
		return nil
	}
	tr.writing.Lock()
	defer tr.writing.Unlock()
	if tr.seen(key) {
		return nil
	}
	if err := tr.journal.Append(tr.task, by, event); err != nil {
		return err
	}
	tr.see(key)
	return nil
}

func (tr *traffic) seen(key string) bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.used[key]
}

func (tr *traffic) see(key string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.used[key] = true
}

// state reports whether the limit is met, and why a batch was lost, if one was.
func (tr *traffic) state() (full bool, failed error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.room < 0, tr.failed
}

// hold keeps close waiting until leave is called, if entries are still taken.
func (tr *traffic) hold() (leave func(), open bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if open = !tr.closed && tr.room >= 0 && tr.failed == nil; open {
		tr.holders.Add(1)
	}
	return tr.holders.Done, open
}

// add never waits for the journal.
func (tr *traffic) add(c store.Connection) {
	const overhead = 160
	tr.mu.Lock()
	defer tr.mu.Unlock()
	refused := c.Rule == "" && c.Error != ""
	if n := len(tr.pending) - 1; n >= 0 && refused && tr.pending[n].Destination == c.Destination && tr.pending[n].Error == c.Error {
		tr.pending[n].Repeats++
		return
	} else if tr.room < 0 && c.Rule == "" {
		return
	}
	tr.room -= int64(overhead + len(c.Host) + len(c.Path) + len(c.Rule) + len(c.Error))
	if tr.pending = append(tr.pending, c); tr.timer == nil {
		tr.timer = time.AfterFunc(batchTime, tr.flush)
	}
}

func (tr *traffic) flush() {
	tr.writing.Lock()
	defer tr.writing.Unlock()
	tr.mu.Lock()
	batch := store.Connections{Connections: tr.pending, Cut: tr.room < 0}
	if tr.timer != nil {
		tr.timer.Stop()
	}
	tr.pending, tr.timer = nil, nil
	tr.mu.Unlock()
	if len(batch.Connections) == 0 {
		return
	}
	if err := tr.journal.Append(tr.task, store.ByTask, batch); err != nil {
		report(err)
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.failed = err
	}
}

func (tr *traffic) close() {
	tr.mu.Lock()
	tr.closed = true
	tr.mu.Unlock()
	tr.holders.Wait()
	tr.flush()
}
