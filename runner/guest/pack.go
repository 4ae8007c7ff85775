//go:build linux

package guest

import (
	"io"
	"path/filepath"

	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// pack sends a folder of the stage, to be kept for later sandboxes.
func pack(conn *wire.Conn, project string) error {
	var folder store.Text
	if err := conn.Receive(&folder); err != nil {
		return err
	}
	in := func(layer string) string { return filepath.Join(layer, string(folder)) }
	packed, out := io.Pipe()
	defer packed.Close()
	go func() { out.CloseWithError(cache.Pack(out, in(project), in(wire.LowerDir), in(wire.UpperDir))) }()
	return conn.SendData(packed)
}
