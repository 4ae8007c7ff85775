package gateway

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
)

// mostAhead bounds what a gateway holds of all that waits for the operator.
const mostAhead = 64 << 20

// An ahead reads on while a request waits for the operator, as the only way to
// learn that a client has given up is to read all that it sent before.
type ahead struct {
	from io.Reader
	held *atomic.Int64
	done chan struct{}

	mu     sync.Mutex
	data   bytes.Buffer
	err    error
	wanted bool
}

// readAhead returns a reader of from, which must be closed. It calls ended if
// from ends before the first read.
func readAhead(from io.Reader, held *atomic.Int64, ended func()) *ahead {
	a := &ahead{from: from, held: held, done: make(chan struct{})}
	go func() {
		defer close(a.done)
		piece := make([]byte, 32<<10)
		for more := true; more && held.Load() < mostAhead; {
			n, err := from.Read(piece)
			a.mu.Lock()
			if a.err == nil {
				a.data.Write(piece[:n])
				held.Add(int64(n))
				a.err = err
			}
			if more = a.err == nil && !a.wanted; err != nil && !a.wanted {
				ended()
			}
			a.mu.Unlock()
		}
	}()
	return a
}

// stop ends the wait. From here on, the end of the stream is only that.
func (a *ahead) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.wanted = true
}

func (a *ahead) Read(p []byte) (int, error) {
	a.stop()
	if n, _ := a.take(p); n > 0 {
		return n, nil
	}
	<-a.done
	if n, err := a.take(p); n > 0 || err != nil {
		return n, err
	}
	return a.from.Read(p)
}

func (a *ahead) take(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.data.Len() == 0 {
		a.data = bytes.Buffer{}
		return 0, a.err
	}
	n, _ := a.data.Read(p)
	a.held.Add(-int64(n))
	return n, nil
}

// Close drops what is held, and leaves the stream open.
func (a *ahead) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held.Add(-int64(a.data.Len()))
	a.data, a.err, a.wanted = bytes.Buffer{}, io.ErrClosedPipe, true
	return nil
}
