package live

import (
	"context"
	"sync"

	"agentgate/store"
)

// How many bytes may wait for a task before more are refused. A task that asks
// questions and reads no answers must leave room for the operator's keys.
const (
	replyBacklog = 4 << 10
	inputBacklog = 16 << 20
)

// An outbox holds what is on its way to a task, so that no sender waits.
type outbox struct {
	ready chan struct{}

	mu    sync.Mutex
	input []byte
	size  store.Size
}

func (o *outbox) add(input []byte, limit int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.input)+len(input) > limit {
		return false
	}
	o.input = append(o.input, input...)
	wake(o.ready)
	return true
}

func (o *outbox) resize(size store.Size) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.size = size
	wake(o.ready)
}

// deliver empties the outbox until ctx ends. If the stream breaks, its reader
// finds that out too, and reports it.
func (o *outbox) deliver(ctx context.Context, to Stream) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.ready:
		}
		o.mu.Lock()
		input, size := o.input, o.size
		o.input, o.size = nil, store.Size{}
		o.mu.Unlock()

		if size != (store.Size{}) && to.Resize(size) != nil {
			return
		}
		if len(input) == 0 {
			continue
		}
		if _, err := to.Write(input); err != nil {
			return
		}
	}
}
