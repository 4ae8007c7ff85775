//go:build linux

package guest

import (
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// address is in the abstract namespace, which belongs to the sandbox's network.
const address = "@agentgate"

// listen relays the calls of the task's programs to the supervisor, unread.
func (g *guest) listen() error {
	listener, err := net.Listen("unix", address)
	if err != nil {
		return err
	}
	go acceptEach(listener, g.relay)
	return nil
}

func (g *guest) relay(conn net.Conn) {
	defer conn.Close()
	g.command.gate.log.flush() // for the journal to tell things in order
	stream, err := g.session.OpenStream()
	if err != nil {
		return
	}
	go func() {
		defer stream.Close()
		_, _ = io.Copy(stream, conn) // either side sees a failure as a hang-up
	}()
	_, _ = io.Copy(conn, stream)
	_ = stream.SetWriteDeadline(time.Unix(1, 0)) // the supervisor reads no more, and keeps the stream until it is closed
}

func (g *guest) dial() (*wire.Conn, error) {
	stream, err := g.session.OpenStream()
	if err != nil {
		return nil, err
	}
	return wire.OverStream(stream), nil
}

// tell leaves a line where the task can read it.
func tell(line store.Text) error { return appendLine(wire.NoticesFile, line) }

// tellAll also leaves it for an agent's hook to pass on, once the command runs.
func (g *guest) tellAll(line store.Text) error {
	if g.command.pid.Load() != 0 {
		_ = appendLine(wire.UntoldFile, "agentgate: "+line) // the notices have it
	}
	return tell(line)
}

func appendLine(file string, line store.Text) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(string(line) + "\n")
	return err
}
