package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/store"
)

// Calls that turn into a [Tunnel].
const (
	// OpConnect is a guest's, for a connection to one of its listeners. It takes
	// a service's port, or 0 for the proxy, and has no answer.
	OpConnect Op = "connect"
	// OpForward is a client's, and takes a [Forward]. It answers with [None].
	OpForward Op = "forward"
	// OpDial is the supervisor's, and takes a port of the sandbox's loopback. It answers with [None].
	OpDial Op = "dial"
)

// Files in a sandbox whose programs are to trust more CAs than their system's.
const (
	// ExtraCAsFile holds those CAs, and AllCAsFile the system's too.
	ExtraCAsFile = "/dev/shm/agentgate-extra-cas.pem"
	AllCAsFile   = "/dev/shm/agentgate-cas.pem"
)

// FetchScript makes Node's fetch use the proxy.
const FetchScript = ProgramDir + "/fetch.cjs"

// Network says how a guest is to open its sandbox to the gateway.
type Network struct {
	// Hooks has the guest listen at [HookAddress].
	Hooks bool `json:"hooks,omitempty"`
	// Proxy is the proxy's port, and 0 for a sandbox that has no gateway.
	Proxy    int   `json:"proxy"`
	Services []int `json:"services,omitempty"`
	// CAs are certificates in PEM.
	CAs []byte `json:"cas,omitempty"`
}

// A Forward names a port of a task's loopback.
type Forward struct {
	Task store.TaskID `json:"task"`
	Port int          `json:"port"`
}

// A Tunnel is a TCP connection in Data frames. An empty frame closes one
// direction, so that a hang-up can mean that nobody reads any more.
type Tunnel struct {
	conn *Conn
	link net.Conn

	reading sync.Mutex
	// left is what remains of the current frame.
	left  int
	ended bool
	// gone is set once either side has hung up.
	gone atomic.Bool
}

// Tunnel gives the rest of a call over to a connection. The stream must have deadlines.
func (c *Conn) Tunnel() *Tunnel {
	return &Tunnel{conn: c, link: c.stream.(net.Conn)}
}

// Read loses nothing when its deadline passes.
func (t *Tunnel) Read(p []byte) (int, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	for t.left == 0 && !t.ended {
		if err := t.nextFrame(); err != nil {
			return 0, t.explain(err)
		}
	}
	if t.ended {
		return 0, io.EOF
	}
	n, err := t.conn.in.Read(p[:min(len(p), t.left)])
	t.left -= n
	return n, t.explain(err)
}

func (t *Tunnel) nextFrame() error {
	head, err := t.conn.in.Peek(5)
	if err != nil {
		return err
	} else if Kind(head[0]) != Data {
		return fmt.Errorf("a frame of kind %d came in place of data", head[0])
	}
	t.left = int(binary.BigEndian.Uint32(head[1:]))
	_, _ = t.conn.in.Discard(len(head)) // it is buffered
	if t.ended = t.left == 0; t.ended {
		go t.awaitHangUp()
	}
	return nil
}

// awaitHangUp ends when the tunnel is closed, if not before.
func (t *Tunnel) awaitHangUp() {
	for t.SetReadDeadline(time.Time{}) == nil {
		_, err := t.conn.in.Peek(1)
		if slow, ok := errors.AsType[net.Error](err); !ok || !slow.Timeout() {
			t.Close()
		}
	}
}

func (t *Tunnel) explain(err error) error {
	switch {
	case err != nil && t.gone.Load():
		return net.ErrClosed
	case errors.Is(err, io.EOF):
		t.ended = true
		t.Close()
	}
	return err
}

func (t *Tunnel) Write(p []byte) (int, error) {
	if t.gone.Load() {
		return 0, net.ErrClosed
	}
	return t.conn.Writer(Data).Write(p)
}

// CloseWrite says that no more is to come.
func (t *Tunnel) CloseWrite() error { return t.conn.SendFrame(Frame{Kind: Data}) }

// Close hangs up. What was written still arrives.
func (t *Tunnel) Close() error {
	if t.gone.Swap(true) {
		return nil
	}
	return t.conn.stream.Close()
}

// SetReadDeadline implements [net.Conn].
func (t *Tunnel) SetReadDeadline(at time.Time) error { return t.unlessGone(t.link.SetReadDeadline, at) }

// SetWriteDeadline implements [net.Conn].
func (t *Tunnel) SetWriteDeadline(at time.Time) error {
	return t.unlessGone(t.link.SetWriteDeadline, at)
}

// unlessGone keeps the deadline in the past by which closing ends a wait.
func (t *Tunnel) unlessGone(set func(time.Time) error, at time.Time) error {
	err := set(at)
	if t.gone.Load() {
		return errors.Join(net.ErrClosed, set(time.Unix(1, 0)))
	}
	return err
}

// SetDeadline implements [net.Conn].
func (t *Tunnel) SetDeadline(at time.Time) error {
	return errors.Join(t.SetReadDeadline(at), t.SetWriteDeadline(at))
}

// LocalAddr implements [net.Conn].
func (t *Tunnel) LocalAddr() net.Addr { return &net.UnixAddr{Name: "tunnel"} }

// RemoteAddr implements [net.Conn].
func (t *Tunnel) RemoteAddr() net.Addr { return t.LocalAddr() }

// A Duplex is a connection that can be closed in one direction.
type Duplex interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Splice joins two connections until both directions have ended, closes them,
// and returns how much went each way.
func Splice(a, b Duplex) (toA, toB int64) {
	pour := func(to, from Duplex, total *int64) {
		// Most connections are small, and a guest's memory is its task's.
		buffer := make([]byte, 4<<10)
		for {
			n, err := from.Read(buffer)
			if n > 0 {
				if _, err := to.Write(buffer[:n]); err != nil {
					return
				}
			}
			if *total += int64(n); n == len(buffer) && n < chunkSize {
				buffer = make([]byte, chunkSize)
			}
			if errors.Is(err, io.EOF) {
				_ = to.CloseWrite() // it may be closed already
				return
			} else if err != nil {
				to.Close()
				return
			}
		}
	}
	var other sync.WaitGroup
	other.Go(func() { pour(a, b, &toA) })
	pour(b, a, &toB)
	other.Wait()
	a.Close()
	b.Close()
	return toA, toB
}
