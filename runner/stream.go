package runner

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"syscall"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Run starts a task. The stream brings every byte of its output, and holds the
// task back while it is not read. Closing it leaves the task running, and ends
// the input of a task that has no terminal.
//
// A task that cannot start is an error of [Stream.Next].
func (c *Client) Run(ctx context.Context, spec Spec) (*Stream, error) {
	return c.stream(ctx, wire.OpRun, spec, spec.Detach)
}

// Attach joins a task. The stream brings its recent output and then, if it is
// live, what follows. It never holds the task back: a reader that falls far
// behind loses output and gets a notice of that.
func (c *Client) Attach(ctx context.Context, id store.TaskID) (*Stream, error) {
	return c.stream(ctx, wire.OpAttach, id, false)
}

func (c *Client) stream(ctx context.Context, op wire.Op, request any, detached bool) (*Stream, error) {
	ctx, cancel := context.WithCancel(ctx)
	conn, err := c.begin(ctx, op, request)
	if err != nil {
		cancel()
		return nil, err
	}
	s := &Stream{client: c, conn: conn, cancel: cancel, detached: detached}
	s.begun, s.begin = context.WithCancel(ctx)
	if op == wire.OpAttach {
		s.begin()
	}
	return s, nil
}

// A Stream joins a client to a task. One goroutine may call Next while others
// call the rest.
type Stream struct {
	client *Client
	conn   *connection
	cancel func()
	// begun is done once input may be sent. Until then the supervisor has
	// nothing to read but a hang-up, and so sees one at once.
	begun    context.Context
	begin    func()
	task     atomic.Uint64
	detached bool
	ended    bool
}

// Next waits for the next message. It returns io.EOF after the last.
func (s *Stream) Next() (Message, error) {
	if s.ended {
		return Message{}, io.EOF
	}
	frame, err := s.conn.Next()
	var m Message
	switch {
	case err != nil:
	case frame.Kind == wire.Stdout:
		m.Stdout = bytes.Clone(frame.Body)
	case frame.Kind == wire.Stderr:
		m.Stderr = bytes.Clone(frame.Body)
	default:
		err = frame.Decode(&m)
	}
	if m.Started != nil {
		s.task.Store(uint64(m.Started.ID))
	}
	if m.Started != nil || err != nil {
		s.begin()
	}
	s.ended = m.Ended != nil || s.detached && m.Started != nil
	return m, s.conn.explain(err)
}

// Write sends input to the task, once it has started.
func (s *Stream) Write(p []byte) (int, error) {
	<-s.begun.Done()
	return s.conn.Writer(wire.Stdin).Write(p)
}

// CloseInput ends the input of a task that has no terminal.
func (s *Stream) CloseInput() error {
	<-s.begun.Done()
	return s.conn.SendFrame(wire.Frame{Kind: wire.Stdin})
}

// Resize sets the size of the task's terminal.
func (s *Stream) Resize(size store.Size) error {
	<-s.begun.Done()
	return s.conn.Send(wire.Control{Size: size})
}

// Signal sends a signal to the process group of the task's command. If the task
// has not started yet it calls the start off, and Next returns [context.Canceled].
func (s *Stream) Signal(signal syscall.Signal) error {
	if id := store.TaskID(s.task.Load()); id != 0 {
		return order(s.conn.ctx, s.client, wire.OpSignal, wire.Signal{Task: id, Signal: signal})
	}
	s.cancel()
	return nil
}

// Close leaves the task.
func (s *Stream) Close() error {
	defer s.cancel()
	return s.conn.Close()
}

// Watch follows the tasks and proposals of every project, by push.
func (c *Client) Watch(ctx context.Context) (*Watch, error) {
	conn, err := c.begin(ctx, wire.OpWatch, wire.None{})
	return &Watch{conn}, err
}

// A Watch brings updates until its context ends or the supervisor does.
type Watch struct{ conn *connection }

// Next waits for the next update. Changes made while nobody waits are joined
// into one.
func (w *Watch) Next() (Update, error) {
	var update Update
	err := w.conn.explain(w.conn.Receive(&update))
	return update, err
}

// Close ends the watch.
func (w *Watch) Close() error { return w.conn.Close() }
