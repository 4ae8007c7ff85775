// Package wire frames the messages between client, supervisor and guest.
//
// A call has a connection to itself. The caller sends an [Op] and a request,
// and the two sides then exchange frames until one hangs up. A frame is a kind
// byte, a four-byte big-endian length and that many bytes.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"agentgate/store"
)

// A Kind says what a frame holds.
type Kind byte

// The kinds of frame. The first three hold JSON, and the others raw bytes.
const (
	Value Kind = iota + 1
	Failure
	Launches // a batch of programs that started
	Stdin    // an empty one is the end of input
	Stdout
	Stderr
	Data // of a file; an empty one is its end
)

// Limits on the size of a frame.
const (
	// FromGuest holds the longest command line of plain text that Linux starts by default.
	FromGuest = 4 << 20
	// FromOperator holds a full inbox.
	FromOperator = 1 << 30

	chunkSize = 64 << 10
)

// A Frame is one message. Its body is valid until the next one is read.
type Frame struct {
	Kind Kind
	Body []byte
}

// Decode reads a Value frame into v. It returns a Failure frame as an error.
func (f Frame) Decode(v any) error {
	if err := f.Err(); err != nil {
		return err
	}
	if f.Kind != Value {
		return fmt.Errorf("a frame of kind %d came in place of a value", f.Kind)
	}
	return json.Unmarshal(f.Body, v)
}

// Err returns the error in a Failure frame, and nil for any other.
func (f Frame) Err() error {
	if f.Kind != Failure {
		return nil
	}
	remote := new(RemoteError)
	if err := json.Unmarshal(f.Body, remote); err != nil {
		return err
	}
	return remote
}

// A RemoteError is an error that the other side sent.
type RemoteError struct {
	Code    string     `json:"code,omitempty"`
	Message store.Text `json:"message"`
	Hint    store.Text `json:"hint,omitempty"`
}

func (e *RemoteError) Error() string { return string(e.Message) }

// A Conn carries frames. Many may send on it at once, and one receive.
type Conn struct {
	stream  io.ReadWriteCloser
	limit   int
	in      *bufio.Reader
	body    []byte
	release func() bool
	// hold, if set, may refuse the memory that a large frame takes.
	hold func(bytes int) error

	sending sync.Mutex
	out     []byte
}

// New frames a stream, and refuses incoming frames of more than limit bytes.
func New(stream io.ReadWriteCloser, limit int) *Conn {
	return &Conn{stream: stream, limit: limit, in: bufio.NewReader(stream)}
}

// Close hangs up.
func (c *Conn) Close() error {
	if c.release != nil {
		c.release()
	}
	return c.stream.Close()
}

// CloseWith hangs up when ctx ends. Call it before the connection is shared.
func (c *Conn) CloseWith(ctx context.Context) {
	c.release = context.AfterFunc(ctx, func() { c.stream.Close() })
}

// Next reads a frame. It returns io.EOF if the other side hung up between two.
func (c *Conn) Next() (Frame, error) {
	var head [5]byte
	if _, err := io.ReadFull(c.in, head[:]); err != nil {
		return Frame{}, err
	}
	size := int(binary.BigEndian.Uint32(head[1:]))
	if size > c.limit {
		return Frame{}, fmt.Errorf("a message of %d bytes is past the fixed limit of %d; send less", size, c.limit)
	}
	const small, perValue = 4 << 10, 32
	held := c.hold != nil && size > small
	if held {
		if err := c.hold(size); err != nil {
			return Frame{}, err
		}
	}
	if size > cap(c.body) || cap(c.body) > chunkSize {
		c.body = make([]byte, size)
	}
	c.body = c.body[:size]
	if _, err := io.ReadFull(c.in, c.body); err != nil {
		return Frame{}, unexpected(err)
	}
	if held && Kind(head[0]) == Value {
		if err := c.hold(size + perValue*bytes.Count(c.body, []byte(","))); err != nil {
			return Frame{}, err
		}
	}
	return Frame{Kind(head[0]), c.body}, nil
}

// Receive reads the next frame into v.
func (c *Conn) Receive(v any) error {
	frame, err := c.Next()
	if err != nil {
		return unexpected(err)
	}
	return frame.Decode(v)
}

// Send sends v as a Value frame.
func (c *Conn) Send(v any) error { return c.sendJSON(Value, v) }

// SendLaunches sends a Launches frame.
func (c *Conn) SendLaunches(batch []store.Launch) error { return c.sendJSON(Launches, batch) }

// Fail sends a Failure frame.
func (c *Conn) Fail(e RemoteError) error { return c.sendJSON(Failure, e) }

func (c *Conn) sendJSON(kind Kind, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return c.SendFrame(Frame{kind, body})
}

// SendFrame sends one frame.
func (c *Conn) SendFrame(f Frame) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	out := binary.BigEndian.AppendUint32(append(c.out[:0], byte(f.Kind)), uint32(len(f.Body)))
	out = append(out, f.Body...)
	if len(f.Body) <= chunkSize {
		c.out = out
	}
	_, err := c.stream.Write(out)
	return err
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
