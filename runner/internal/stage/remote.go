package stage

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Limits on what a scan may bring into the supervisor's memory.
const (
	maxItems     = 1_000_000
	maxItemBytes = 256 << 20
)

// Remote is a stage that a guest serves. The function begins a call to it.
type Remote func(ctx context.Context, op wire.Op, request any) (*wire.Conn, error)

// Scan implements [Stage].
func (call Remote) Scan(ctx context.Context) ([]Item, error) {
	conn, err := call(ctx, wire.OpScan, wire.None{})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var items []Item
	for size := 0; ; {
		var batch []Item
		if err := conn.Receive(&batch); err != nil || len(batch) == 0 {
			return items, err
		}
		for _, item := range batch {
			size += len(item.Path) + len(item.Link) + len(item.Type)
		}
		if items = append(items, batch...); len(items) > maxItems || size > maxItemBytes {
			return nil, runner.Failed.Errorf("the task changed more than %d paths or %d MiB of names, which is the fixed limit for a stage", maxItems, maxItemBytes>>20).
				WithHint("the work is still staged; resume the task to remove some of it")
		}
	}
}

// Open implements [Stage].
func (call Remote) Open(ctx context.Context, path store.Text) (io.ReadCloser, error) {
	conn, err := call(ctx, wire.OpOpen, path)
	if err != nil {
		return nil, err
	}
	var exists bool
	if err = conn.Receive(&exists); err == nil && !exists {
		err = &fs.PathError{Op: "open", Path: string(path), Err: fs.ErrNotExist}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{conn.Data(), conn}, nil
}

// Write implements [Stage].
func (call Remote) Write(ctx context.Context, item Item, content io.Reader) error {
	conn, err := call(ctx, wire.OpWrite, item)
	if err != nil {
		return err
	}
	defer conn.Close()
	if item.Type != File {
		content = strings.NewReader("")
	}
	if err := conn.SendData(content); err != nil {
		return err
	}
	return conn.Receive(&wire.None{})
}
