package credential

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
)

// mostHeld bounds the bodies that a broker has in memory at one time.
const mostHeld = 64 << 20

var errNoRoom = errors.New("there is no room for the body")

// A budget counts the bytes of the bodies that are held.
type budget struct{ held atomic.Int64 }

// hold reads up to most bytes of a request's body, which from then on is those
// bytes. They count until it is closed. With [errNoRoom], nothing was read.
func (b *budget) hold(r *http.Request, most int64) ([]byte, error) {
	if b.held.Add(most) > mostHeld {
		b.held.Add(-most)
		return nil, errNoRoom
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, most))
	if err == nil {
		// Its end is read too: only then does a server notice that the client has gone.
		_, _ = r.Body.Read(nil)
	}
	r.Body = &heldBody{data: data, from: r.Body, release: sync.OnceFunc(func() { b.held.Add(-most) })}
	return data, err
}

// A heldBody has a lock, as a transport may close it in the middle of a read.
type heldBody struct {
	from    io.Closer
	release func()

	mu   sync.Mutex
	data []byte
}

func (h *heldBody) Read(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p, h.data)
	h.data = h.data[n:]
	return n, nil
}

func (h *heldBody) Close() error {
	h.mu.Lock()
	h.data = nil
	h.mu.Unlock()
	h.release()
	return h.from.Close()
}
