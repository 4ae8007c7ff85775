package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Layers are the host's folders that an overlay joins into a stage.
type Layers struct {
	// Lower is the snapshot.
	Lower string
	// Dir holds the upper layer, and the files that sandboxes on it need.
	Dir string
}

func (l Layers) upper() string { return filepath.Join(l.Dir, "upper") }
func (l Layers) work() string  { return filepath.Join(l.Dir, "work") }

// Make makes an empty upper layer.
func (l Layers) Make() error {
	user := TaskUser()
	for _, dir := range []string{l.upper(), l.work()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return errors.Join(os.Chmod(l.upper(), 0o755), os.Chown(l.upper(), user.UID, user.GID))
}

// Exist reports whether there is an upper layer.
func (l Layers) Exist() bool {
	_, err := os.Stat(l.upper())
	return err == nil
}

// Untouched reports whether the stage is certain to be just the snapshot.
func (l Layers) Untouched() bool {
	entries, err := os.ReadDir(l.upper())
	return err == nil && len(entries) == 0
}

// Size returns the disk space that the upper layer takes, as far as it can be read.
func (l Layers) Size(ctx context.Context) (bytes int64) {
	const block = 512
	_ = filepath.WalkDir(l.upper(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				// An empty file takes an inode, so it counts too.
				bytes += max(info.Sys().(*syscall.Stat_t).Blocks, 1) * block
			}
		}
		return ctx.Err()
	})
	return bytes
}

// mountOptions uses redirect_dir so that a folder of the snapshot can be
// renamed. The rest are spelled out because a kernel's defaults can be otherwise.
func (l Layers) mountOptions() string {
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace
	return "lowerdir=" + escape(l.Lower) + ",upperdir=" + escape(l.upper()) + ",workdir=" + escape(l.work()) +
		",redirect_dir=on,index=off,metacopy=off,nosuid,nodev"
}

// Remove deletes the upper layer. No sandbox may be using it. It fails with
// [fs.ErrPermission] if only [Engine.Scrub] can finish the job.
func (l Layers) Remove() error {
	if os.RemoveAll(l.Dir) == nil {
		return nil
	}
	// A task can leave folders that their owner may not write.
	_ = filepath.WalkDir(l.Dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(l.Dir)
}

// sweeper names the sandbox that sweep starts.
const sweeper = "sweep"

// sweep lets an operator who is not root delete layers that nothing has mounted.
// After a task deletes a file the kernel leaves one of root's in the work folder,
// and it clears that folder only when it mounts the overlay again.
func (e *Engine) sweep(ctx context.Context, layers Layers) error {
	if err := os.Remove(filepath.Join(layers.work(), "work")); os.Getuid() == 0 || !errors.Is(err, syscall.ENOTEMPTY) {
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
	layers := Layers{Dir: dir, Lower: filepath.Join(dir, "empty")}
	if err := errors.Join(layers.Make(), os.MkdirAll(layers.Lower, 0o755)); err != nil {
		return err
	}
	return errors.Join(e.sweep(ctx, layers), layers.Remove())
}
