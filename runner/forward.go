package runner

import (
	"context"
	"net"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Forward joins a connection to a port of a live task's loopback, and closes it
// when both sides are done or ctx ends.
func (c *Client) Forward(ctx context.Context, id store.TaskID, port int, local *net.TCPConn) error {
	defer local.Close()
	defer context.AfterFunc(ctx, func() { local.Close() })()
	conn, err := c.begin(ctx, wire.OpForward, wire.Forward{Task: id, Port: port})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Receive(&wire.None{}); err != nil {
		return conn.explain(err)
	}
	wire.Splice(local, conn.Tunnel())
	return nil
}
