package depot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/hashicorp/yamux"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Client calls a keeper. It is safe for concurrent use.
type Client struct {
	session  *yamux.Session
	compress bool
}

// NewClient takes over a keeper's standard input and output. Compression pays
// on a network, and not on a socket of this machine.
func NewClient(stream io.ReadWriteCloser, compress bool) (*Client, error) {
	session, err := yamux.Client(wire.WholeFrames(stream), wire.MuxConfig())
	return &Client{session, compress}, err
}

// Close hangs up, which ends the keeper.
func (c *Client) Close() { c.session.Close() }

// Closed reports whether either side has hung up.
func (c *Client) Closed() bool { return c.session.IsClosed() }

// SameKernel reports whether the keeper runs on this very machine, and in no virtual one.
func (c *Client) SameKernel(ctx context.Context) (bool, error) {
	theirs, err := ask[string](ctx, c, opBoot, wire.None{})
	return theirs != "" && theirs == bootID(), err
}

// ErrLost says that a depot no longer has a stage.
var ErrLost = errors.New("the stage is gone from its volume")

// Open makes a stage, unless it is there, and writes its files. It returns the
// path of the tree in its [LowerSlot], or "" if it has yet to be sent, or sent again.
func (c *Client) Open(ctx context.Context, s Stage) (lower string, err error) {
	reply, err := ask[opened](ctx, c, opOpen, s)
	if reply.Lost {
		return "", ErrLost
	}
	return reply.Lower, err
}

// Size returns the disk space that a stage's upper layer takes.
func (c *Client) Size(ctx context.Context, stage string) (int64, error) {
	return ask[int64](ctx, c, opSize, stage)
}

// Room returns the free space of the depot's disk.
func (c *Client) Room(ctx context.Context) (int64, error) {
	return ask[int64](ctx, c, opRoom, wire.None{})
}

// Stages names all that the depot has.
func (c *Client) Stages(ctx context.Context) ([]string, error) {
	return ask[[]string](ctx, c, opStages, wire.None{})
}

// Discard deletes stages, and then the trees that are not worth keeping.
func (c *Client) Discard(ctx context.Context, stages []string) error {
	_, err := ask[wire.None](ctx, c, opDiscard, stages)
	return err
}

// ReadDir lists a folder of a stage's upper layer. The entries have only names and types.
func (c *Client) ReadDir(ctx context.Context, stage, folder string) ([]fs.DirEntry, error) {
	conn, err := c.call(ctx, opReadDir, readRequest{stage, store.Text(folder)})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	found, err := receiveListing(conn)
	entries := make([]fs.DirEntry, len(found))
	for i, e := range found {
		entries[i] = fs.FileInfoToDirEntry(named{e})
	}
	return entries, err
}

// call begins a call, which ends with ctx.
func (c *Client) call(ctx context.Context, op wire.Op, request any) (*wire.Conn, error) {
	stream, err := c.session.OpenStream()
	if err != nil {
		return nil, err
	}
	conn := wire.OverStream(stream)
	conn.CloseWith(ctx)
	if err := conn.Begin(op, request); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func ask[Reply, Request any](ctx context.Context, c *Client, op wire.Op, request Request) (reply Reply, err error) {
	conn, err := c.call(ctx, op, request)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	err = conn.Receive(&reply)
	return reply, err
}

func receiveListing(conn *wire.Conn) (listing, error) {
	const most = 1 << 30
	data, err := io.ReadAll(io.LimitReader(conn.Data(), most))
	if err != nil {
		return nil, err
	}
	return decodeListing(data)
}

// named is an entry as an [fs.FileInfo].
type named struct{ entry }

func (n named) Name() string       { return n.path }
func (n named) Size() int64        { return n.size }
func (n named) Mode() fs.FileMode  { return n.mode }
func (n named) ModTime() time.Time { return time.Unix(0, n.modTime) }
func (n named) IsDir() bool        { return n.mode.IsDir() }
func (n named) Sys() any           { return nil }
