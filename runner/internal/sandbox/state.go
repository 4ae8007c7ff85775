package sandbox

import (
	"context"
	"errors"
	"io"

	"agentgate/runner/internal/conversation"
	"agentgate/runner/internal/wire"
)

// SaveState passes an agent's state to keep, if it has changed, and returns its
// stamp. What keep reads is bounded, and ends in an error unless it is whole.
func (b *Sandbox) SaveState(ctx context.Context, save wire.Save, keep func(io.Reader) error) (stamp string, err error) {
	conn, err := b.call(ctx, wire.OpSave, save)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var listing conversation.Listing
	switch err := conn.Receive(&listing); {
	case err != nil:
		return "", err
	case listing.Size > save.Limit:
		return "", conversation.ErrTooLarge
	case !save.Wanted(listing):
		return listing.Stamp, nil
	}
	saved, err := conversation.Saved{Session: listing.Session, Archive: conn.Data()}.Bytes(save.Limit)
	if err == nil {
		err = keep(saved)
	}
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok && remote.Error() == conversation.ErrUnsettled.Error() {
		err = conversation.ErrUnsettled
	}
	return listing.Stamp, err
}

// RestoreState has the guest unpack an archive, before the command starts.
func (b *Sandbox) RestoreState(ctx context.Context, state conversation.State, archive io.Reader) error {
	conn, err := b.call(ctx, wire.OpRestore, state)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SendData(archive); err != nil {
		return err
	}
	return conn.Receive(&wire.None{})
}
