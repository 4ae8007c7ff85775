package gateway

import (
	"net"
	"sync"
	"time"
)

// A behind sends what is written to it at once, and joins the writes that come
// meanwhile. TLS writes 16 KiB at a time, and each write to a sandbox is dear.
type behind struct {
	net.Conn

	mu      sync.Mutex
	changed sync.Cond
	// waiting is sent next, and spare is the buffer that was sent last.
	waiting, spare []byte
	sending        bool
	err            error
}

func writeBehind(conn net.Conn) *behind {
	b := &behind{Conn: conn}
	b.changed.L = &b.mu
	return b
}

func (b *behind) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil && len(b.waiting) > 0 && len(b.waiting)+len(p) > 2*bufferSize {
		b.changed.Wait()
	}
	if b.err != nil {
		return 0, b.err
	}
	if b.waiting = append(b.waiting, p...); !b.sending {
		b.sending = true
		go b.send()
	}
	return len(p), nil
}

// send ends when nothing waits, or the connection is closed beneath it.
func (b *behind) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil && len(b.waiting) > 0 {
		b.waiting, b.spare = b.spare[:0], b.waiting
		data := b.spare
		b.changed.Broadcast()
		b.mu.Unlock()
		_, err := b.Conn.Write(data)
		b.mu.Lock()
		b.err = err
	}
	b.sending = false
	b.changed.Broadcast()
}

// SetWriteDeadline does nothing. TLS sets one as it closes, which would drop the end of a reply.
func (*behind) SetWriteDeadline(time.Time) error { return nil }

// Close waits for what is unsent.
func (b *behind) Close() error {
	b.mu.Lock()
	for b.sending {
		b.changed.Wait()
	}
	b.mu.Unlock()
	return b.Conn.Close()
}
