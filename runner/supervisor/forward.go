package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// forward joins the operator to a server in a task's sandbox.
func (s *supervisor) forward(ctx context.Context, to wire.Forward, conn *wire.Conn) error {
	t, err := s.requireLive(ctx, to.Task)
	if err != nil {
		return err
	}
	traffic := t.network.traffic
	leave, open := traffic.hold()
	if !open {
		return runner.Failed.Errorf("%s has ended, or can record no more connections", t.id)
	}
	defer leave()
	opened := store.Notice{Text: store.Text(fmt.Sprintf("port %d of the sandbox is forwarded to the operator", to.Port))}
	if err := traffic.once(string(opened.Text), s.operator, opened); err != nil {
		return err
	}
	entry := store.Connection{Time: time.Now(), Destination: store.Destination{Host: "localhost", Port: to.Port}, Inbound: true}
	defer func() {
		entry.Took = time.Since(entry.Time)
		traffic.add(entry)
	}()
	inside, err := t.sandbox.Dial(t.running, to.Port)
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok {
		err = runner.Failed.Errorf("%s", shorten(string(remote.Message), 200))
	}
	if err != nil {
		entry.Error = store.Text(err.Error())
		return err
	}
	defer inside.Close()
	defer context.AfterFunc(t.running, func() { conn.Close() })()
	if err := conn.Send(wire.None{}); err != nil {
		return err
	}
	entry.Sent, entry.Received = wire.Splice(conn.Tunnel(), inside.Tunnel())
	return nil
}
