package docker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"agentgate/runner/internal/sandbox"
)

// sweeper names the sandbox that sweep starts.
const sweeper = "sweep"

// sweep lets an operator who is not root delete layers that nothing has mounted.
// After a task deletes a file the kernel leaves one of root's in the work folder,
// and it clears that folder only when it mounts the overlay again.
func (e *Engine) sweep(ctx context.Context, layers sandbox.Layers) error {
	if err := os.Remove(filepath.Join(layers.Work(), "work")); os.Getuid() == 0 || !errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	box, err := e.Collector(ctx, sweeper, "/stage", layers)
	if err != nil {
		return err
	}
	return box.Remove()
}

// Scrub removes layers that a crash left unswept, and whose snapshot may be gone.
func (e *Engine) Scrub(ctx context.Context, dir string) error {
	layers := sandbox.Layers{Dir: dir, Lower: filepath.Join(dir, "empty")}
	if err := errors.Join(layers.Make(), os.MkdirAll(layers.Lower, 0o755)); err != nil {
		return err
	}
	return errors.Join(e.sweep(ctx, layers), layers.Remove())
}
