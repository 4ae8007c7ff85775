package feed

import (
	"bytes"
	"sync"
	"time"

	"agentgate/store"
)

// A record is written this long after its first chunk, or once it has this many bytes.
const (
	recordDelay = 250 * time.Millisecond
	recordBytes = 256 << 10
	// Chunks that come this close together are replayed as one.
	instant = 10 * time.Millisecond
	// chunkBytes is what a further chunk in an instant counts against the limit. It
	// takes about that in the journal, and streams that take turns by the byte make millions.
	chunkBytes = 64
)

// A Recorder gathers a task's streams into records, up to a limit.
type Recorder struct {
	write func(store.Output)

	mu     sync.Mutex
	left   int64
	cut    bool
	record store.Output
	bytes  int
	timer  *time.Timer

	streams []*masked
}

// NewRecorder returns a recorder that keeps limit bytes. Calls of write take turns.
func NewRecorder(limit int64, write func(store.Output)) *Recorder {
	return &Recorder{write: write, left: limit}
}

// Add records a copy of chunk.
func (r *Recorder) Add(chunk store.Chunk) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut {
		return
	}
	if chunk.Data = r.mask(chunk); len(chunk.Data) > 0 || chunk.Stream == "" {
		r.add(chunk)
	}
}

func (r *Recorder) add(chunk store.Chunk) {
	last := r.last()
	soon := last != nil && chunk.Time.Sub(last.Time) < instant
	joins := soon && chunk.Stream != "" && chunk.Stream == last.Stream
	if soon && !joins {
		r.left, r.bytes = max(0, r.left-chunkBytes), r.bytes+chunkBytes
	}
	if int64(len(chunk.Data)) > r.left {
		chunk.Data = chunk.Data[:r.left]
		r.cut, r.record.Cut = true, true
	}
	r.left -= int64(len(chunk.Data))
	r.bytes += len(chunk.Data)
	if joins {
		last.Data = append(last.Data, chunk.Data...)
	} else {
		chunk.Data = bytes.Clone(chunk.Data)
		r.record.Chunks = append(r.record.Chunks, chunk)
	}
	if r.cut || r.bytes >= recordBytes {
		r.flush()
	} else if r.timer == nil {
		r.timer = time.AfterFunc(recordDelay, r.Flush)
	}
}

func (r *Recorder) last() *store.Chunk {
	if len(r.record.Chunks) == 0 {
		return nil
	}
	return &r.record.Chunks[len(r.record.Chunks)-1]
}

// Flush writes what is gathered, so that it comes before the caller's next record.
func (r *Recorder) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
}

// Close flushes, and drops whatever is added later.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drain()
	r.flush()
	r.cut = true
}

func (r *Recorder) flush() {
	if r.timer != nil {
		r.timer.Stop()
	}
	if len(r.record.Chunks) > 0 {
		r.write(r.record)
	}
	r.record, r.bytes, r.timer = store.Output{}, 0, nil
}
