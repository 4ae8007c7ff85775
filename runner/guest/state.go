//go:build linux

package guest

import (
	"bufio"
	"io"

	"agentgate/runner/internal/conversation"
	"agentgate/runner/internal/wire"
)

func saveState(conn *wire.Conn) error {
	var save wire.Save
	if err := conn.Receive(&save); err != nil {
		return err
	}
	listing := save.List()
	if err := conn.Send(listing); err != nil || !save.Wanted(listing) {
		return err
	}
	out := bufio.NewWriterSize(conn.Writer(wire.Data), 64<<10)
	if err := save.Pack(listing, out); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return conn.SendFrame(wire.Frame{Kind: wire.Data})
}

func restoreState(conn *wire.Conn) error {
	var state conversation.State
	if err := conn.Receive(&state); err != nil {
		return err
	}
	archive := conn.Data()
	err := state.Unpack(archive)
	_, _ = io.Copy(io.Discard, archive) // the supervisor listens once it has sent all
	if err != nil {
		return err
	}
	return conn.Send(wire.None{})
}
