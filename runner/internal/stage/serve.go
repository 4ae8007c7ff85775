package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Serve answers one of a [Remote]'s calls.
func Serve(ctx context.Context, s Stage, op wire.Op, conn *wire.Conn) error {
	switch op {
	case wire.OpScan:
		return serveScan(ctx, s, conn)
	case wire.OpOpen:
		return serveOpen(ctx, s, conn)
	case wire.OpWrite:
		return serveWrite(ctx, s, conn)
	default:
		return fmt.Errorf("there is no call %q", op)
	}
}

func serveScan(ctx context.Context, s Stage, conn *wire.Conn) error {
	// A batch of the longest paths and links, all escaped, still fits a frame.
	const batch = 64
	items, err := s.Scan(ctx)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(items, batch) {
		if err := conn.Send(some); err != nil {
			return err
		}
	}
	return conn.Send([]Item{})
}

func serveOpen(ctx context.Context, s Stage, conn *wire.Conn) error {
	var path store.Text
	if err := conn.Receive(&path); err != nil {
		return err
	}
	f, err := s.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return conn.Send(false)
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := conn.Send(true); err != nil {
		return err
	}
	return conn.SendData(f)
}

func serveWrite(ctx context.Context, s Stage, conn *wire.Conn) error {
	var item Item
	if err := conn.Receive(&item); err != nil {
		return err
	}
	content := conn.Data()
	err := s.Write(ctx, item, content)
	// The caller reads the answer only once it has sent everything.
	if _, drainErr := io.Copy(io.Discard, content); err != nil || drainErr != nil {
		return errors.Join(err, drainErr)
	}
	return conn.Send(wire.None{})
}
