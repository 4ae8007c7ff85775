package wire

import (
	"net"

	"github.com/hashicorp/yamux"
)

// Opened is [OverStream] for a call to the guest, on which nothing has been sent yet.
func (in *Intake) Opened(stream *yamux.Stream) *Conn {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.open(stream.StreamID())
	return New(countedStream{muxStream{stream}, in}, FromGuest)
}

// Accepted is [OverStream] for a call from the guest. Any program in the sandbox
// can make thousands, so their messages share one bound.
func (in *Intake) Accepted(stream *yamux.Stream) *Conn {
	counted := countedStream{muxStream{stream}, in}
	conn := New(counted, FromGuest)
	conn.hold = counted.hold
	return conn
}

// A countedStream tells an [Intake] what is read from it.
type countedStream struct {
	muxStream
	in *Intake
}

func (s countedStream) Read(p []byte) (int, error) {
	n, err := s.muxStream.Read(p)
	s.in.mu.Lock()
	a := s.in.streams[s.StreamID()]
	s.in.add(a, -n)
	spare := a != nil && a.unread == 0 && len(s.in.streams) > crowd
	s.in.mu.Unlock()
	if spare {
		s.Shrink()
	}
	return n, err
}

// hold raises the stream's share of [mostHeld] to so many bytes, until it is closed.
func (s countedStream) hold(bytes int) error {
	s.in.mu.Lock()
	defer s.in.mu.Unlock()
	a := s.in.streams[s.StreamID()]
	if a == nil || a.closedHere {
		return net.ErrClosed
	}
	more := max(0, bytes-a.held)
	if s.in.held+more > mostHeld {
		return errHeld
	}
	a.held, s.in.held = a.held+more, s.in.held+more
	return nil
}

func (s countedStream) Close() error {
	s.in.mu.Lock()
	if a := s.in.streams[s.StreamID()]; a != nil {
		s.in.held -= a.held
		a.held, a.closedHere = 0, true
		s.in.settle(s.StreamID(), a)
	}
	s.in.mu.Unlock()
	return s.muxStream.Close()
}
