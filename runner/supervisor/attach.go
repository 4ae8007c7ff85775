package supervisor

import (
	"bytes"
	"context"

	"agentgate/runner"
	"agentgate/runner/internal/feed"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// listen reads a client's frames. The context ends when the client hangs up.
func listen(ctx context.Context, conn *wire.Conn) (context.Context, <-chan wire.Frame) {
	ctx, cancel := context.WithCancel(ctx)
	frames := make(chan wire.Frame)
	go func() {
		defer close(frames)
		defer cancel()
		for {
			frame, err := conn.Next()
			if err != nil {
				return
			}
			select {
			case frames <- wire.Frame{Kind: frame.Kind, Body: bytes.Clone(frame.Body)}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, frames
}

// join carries a task's streams to and from a client, until either ends.
func (t *live) join(ctx context.Context, conn *wire.Conn, viewer *feed.Viewer, input <-chan wire.Frame) error {
	go func() {
		for frame := range input {
			t.take(frame)
		}
	}()
	return play(ctx, conn, viewer)
}

func play(ctx context.Context, conn *wire.Conn, viewer *feed.Viewer) error {
	for {
		m, err := viewer.Next(ctx)
		switch {
		case err != nil:
		case m.Stdout != nil:
			_, err = conn.Writer(wire.Stdout).Write(m.Stdout)
		case m.Stderr != nil:
			_, err = conn.Writer(wire.Stderr).Write(m.Stderr)
		default:
			err = conn.Send(m)
		}
		if err != nil || m.Ended != nil {
			return err
		}
	}
}

// take passes a client's frame on to the command.
func (t *live) take(frame wire.Frame) {
	var control wire.Control
	switch {
	case frame.Kind == wire.Stdin:
		// Keys typed on a terminal may be a password.
		if !t.hasTerminal() && len(frame.Body) > 0 {
			t.emit(store.Chunk{Stream: store.Stdin, Data: frame.Body})
		}
	case t.hasTerminal() && frame.Decode(&control) == nil && control.Size.Columns > 0 && control.Size.Rows > 0:
		t.emit(store.Chunk{Size: control.Size})
	default:
		return
	}
	defer t.talk.typed(frame)()
	_ = t.streams.SendFrame(frame) // fails only once the command has ended
}

func (t *live) hasTerminal() bool { return t.start.Terminal != store.Size{} }

// closeInput ends the input of a task with no terminal, once the task has read
// what came before.
func (t *live) closeInput() { go t.take(wire.Frame{Kind: wire.Stdin}) }

func (s *supervisor) attach(ctx context.Context, id store.TaskID, conn *wire.Conn) error {
	ctx, input := listen(ctx, conn)
	t := s.liveTask(id)
	task, err := s.journal.Task(ctx, id.String())
	if err != nil {
		return err
	}
	if err := conn.Send(runner.Message{Started: &task}); err != nil {
		return err
	}
	if t != nil {
		viewer := t.feed.Join(false)
		defer viewer.Leave()
		return t.join(ctx, conn, viewer, input)
	}
	past := feed.New(task.Terminal)
	err = s.eachRecord(ctx, store.RecordQuery{Task: id}, func(record store.Record) {
		output, _ := record.Event.(store.Output)
		for _, chunk := range output.Chunks {
			if m, ok := feed.Message(chunk); ok {
				past.Publish(m)
			}
		}
	})
	if err != nil {
		return err
	}
	past.Publish(runner.Message{Ended: &task})
	return play(ctx, conn, past.Join(false))
}

func (s *supervisor) signal(ctx context.Context, signal wire.Signal) error {
	if t := s.liveTask(signal.Task); t != nil {
		// A task can be interrupted even when the journal's disk is full.
		report(s.journal.Append(t.id, s.operator, store.Notice{Text: store.Text("it is sent the signal " + signal.Signal.String())}))
		_ = t.sandbox.Signal(ctx, signal.Signal) // the command may just have ended
	}
	return nil
}
