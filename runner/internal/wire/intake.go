package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// Bounds on what one sandbox can put in the supervisor's memory.
const (
	// mostUnread is what may have arrived and not been read, on all streams
	// together. Each stream counts as streamCost more, until both sides have closed it.
	mostUnread = 64 << 20
	streamCost = 1 << 10
	// stall is how long the guest is held back at that bound before it is cut off.
	stall = 30 * time.Second
	// mostHeld is what the large messages of a guest's open calls may take once decoded.
	mostHeld = 32 << 20
	// crowd is how many streams may keep a buffer that they have emptied.
	crowd = 32
)

// yamux's header is a version, a type, two bytes of flags, four of a stream's id
// and four of a length. A body follows only if the type is muxData.
const (
	muxHeader = 12

	muxData, muxWindow, muxPing, muxGoAway = 0, 1, 2, 3
	muxOpen, muxEnd, muxReset              = 1, 4, 8
)

var errHeld = &RemoteError{
	Message: "the task's open requests would hold more than 32 MiB, which is a fixed limit",
	Hint:    "wait for an answer to the others, or send less",
}

// An Intake is the supervisor's end of a guest's stream. The multiplexer bounds
// each call, but not their number or their sum, so this keeps count as bytes pass.
type Intake struct {
	io.ReadWriteCloser
	// head is what has come of a header, and left what is to come of into's body.
	head []byte
	left int
	into uint32

	mu           sync.Mutex
	streams      map[uint32]*account
	unread, held int
	fault        error
	// eased wakes a read that waits, and closed ends it.
	eased  chan struct{}
	closed chan struct{}
	close  func()
}

// An account is one stream's share of an [Intake]'s sums.
type account struct {
	unread, held             int
	closedHere, closedByPeer bool
}

// NewIntake keeps count of a guest's stream, for the multiplexer to read.
func NewIntake(stream io.ReadWriteCloser) *Intake {
	in := &Intake{ReadWriteCloser: stream, streams: map[uint32]*account{}, eased: make(chan struct{}, 1), closed: make(chan struct{})}
	in.close = sync.OnceFunc(func() { close(in.closed) })
	return in
}

// Fault says why the guest was cut off, if it was.
func (in *Intake) Fault() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.fault
}

// Close hangs up.
func (in *Intake) Close() error {
	in.close()
	return in.ReadWriteCloser.Close()
}

// Read passes on all that came before a fault. Only one goroutine may call it.
func (in *Intake) Read(p []byte) (int, error) {
	if err := in.awaitRoom(); err != nil {
		return 0, err
	}
	n, err := in.ReadWriteCloser.Read(p)
	in.mu.Lock()
	defer in.mu.Unlock()
	for rest := p[:n]; len(rest) > 0; {
		size := min(len(rest), in.left)
		if size > 0 {
			in.left -= size
			in.add(in.streams[in.into], size)
		} else {
			size = min(len(rest), muxHeader-len(in.head))
			in.head = append(in.head, rest[:size]...)
		}
		if len(in.head) == muxHeader {
			if in.fault = in.begin(in.head); in.fault != nil {
				return n - len(rest), in.fault
			}
			in.head = in.head[:0]
		}
		rest = rest[size:]
	}
	return n, err
}

func (in *Intake) awaitRoom() error {
	var patience <-chan time.Time
	for expired := false; ; {
		in.mu.Lock()
		full := in.unread > mostUnread
		if full && expired {
			in.fault = fmt.Errorf("it sent more than the fixed limit of %d MiB that nothing would read", mostUnread>>20)
		}
		fault := in.fault
		in.mu.Unlock()
		if !full || fault != nil {
			return fault
		} else if patience == nil {
			patience = time.After(stall)
		}
		select {
		case <-in.eased:
		case <-patience:
			expired = true
		case <-in.closed:
			return net.ErrClosed
		}
	}
}

// begin takes a frame's header.
func (in *Intake) begin(head []byte) error {
	kind, flags, id := head[1], binary.BigEndian.Uint16(head[2:]), binary.BigEndian.Uint32(head[4:])
	opens := flags&muxOpen != 0
	switch {
	// No guest pings, and each ping would take a goroutine.
	case head[0] != 0 || kind > muxGoAway || kind == muxPing && opens:
		return errors.New("it sent garbage")
	case kind != muxData && kind != muxWindow:
		return nil
	case opens && (id%2 == 1 || in.streams[id] != nil):
		return errors.New("it opened a stream that is not its to open")
	case opens:
		in.open(id)
	}
	if kind == muxData {
		in.left, in.into = int(binary.BigEndian.Uint32(head[8:])), id
	}
	if a := in.streams[id]; a != nil && flags&(muxEnd|muxReset) != 0 {
		a.closedByPeer = true
		in.settle(id, a)
	}
	return nil
}

func (in *Intake) open(id uint32) {
	in.streams[id] = &account{}
	in.unread += streamCost
}

// add changes what is unread of a stream. The multiplexer drops what comes for one that is gone.
func (in *Intake) add(a *account, bytes int) {
	if a == nil {
		return
	}
	bytes = max(bytes, -a.unread)
	a.unread += bytes
	if in.unread += bytes; bytes < 0 {
		in.ease()
	}
}

func (in *Intake) settle(id uint32, a *account) {
	if a.closedHere && a.closedByPeer {
		delete(in.streams, id)
		in.unread -= a.unread + streamCost
		in.ease()
	}
}

func (in *Intake) ease() {
	select {
	case in.eased <- struct{}{}:
	default:
	}
}
