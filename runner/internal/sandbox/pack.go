package sandbox

import (
	"context"
	"io"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Pack calls use with a folder of the stage, as the guest packs it.
func (b *Sandbox) Pack(ctx context.Context, folder string, use func(io.Reader) error) error {
	conn, err := b.call(ctx, wire.OpPack, store.Text(folder))
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn.Data())
}
