package gateway

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// A head of short lines takes over ten times its size once it is parsed. So what
// the heads of a sandbox's open requests have past usualHead shares one bound.
const (
	usualHead = 8 << 10
	mostHeads = 4 << 20
)

var errHeads = errors.New("the heads of the open requests are too large")

// A headMeter counts what is read from a connection before each request is handled.
type headMeter struct {
	from io.Reader
	all  *atomic.Int64

	mu      sync.Mutex
	handled bool
	size    int64
}

func (h *headMeter) Read(p []byte) (int, error) {
	n, err := h.from.Read(p)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.handled {
		return n, err
	}
	before := h.excess()
	if h.size += int64(n); h.all.Add(h.excess()-before) > mostHeads && h.excess() > 0 {
		return 0, errHeads
	}
	return n, err
}

func (h *headMeter) excess() int64 { return max(0, h.size-usualHead) }

// handle ends a head, which counts until the next one begins.
func (h *headMeter) handle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.handled = true
}

// reset begins a head.
func (h *headMeter) reset() { h.giveBack(false) }

// close counts no more.
func (h *headMeter) close() { h.giveBack(true) }

// giveBack returns the connection's share of the bound.
func (h *headMeter) giveBack(handled bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all.Add(-h.excess())
	h.handled, h.size = handled, 0
}
