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
	// away reads the upper layer, if that is not in Dir.
	away upperReader
}

// Upper holds what a task wrote.
func (l Layers) Upper() string { return filepath.Join(l.Dir, "upper") }

// Work is the kernel's own.
func (l Layers) Work() string { return filepath.Join(l.Dir, "work") }

// Make makes an empty upper layer.
func (l Layers) Make() error { return l.MakeFor(TaskUser()) }

// MakeFor is [Layers.Make] for another user than the usual.
func (l Layers) MakeFor(user User) error {
	for _, dir := range []string{l.Upper(), l.Work()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return errors.Join(os.Chmod(l.Upper(), 0o755), os.Chown(l.Upper(), user.UID, user.GID))
}

// Exist reports whether there is an upper layer.
func (l Layers) Exist() bool {
	_, err := os.Stat(l.Upper())
	return err == nil
}

// Untouched reports whether the stage is certain to be just the snapshot.
func (l Layers) Untouched() bool {
	entries, err := os.ReadDir(l.Upper())
	away, isAway := l.Away()
	return err == nil && len(entries) == 0 && (!isAway || away.Name != "" && !away.Made)
}

// Size returns the disk space that the upper layer takes, as far as it can be read.
func (l Layers) Size(ctx context.Context) (bytes int64) {
	const block = 512
	if l.away != nil {
		return l.away.UpperSize(ctx)
	}
	_ = filepath.WalkDir(l.Upper(), func(_ string, entry fs.DirEntry, err error) error {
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

// readUpper and readLower list a folder of a layer, as far as it can be read.
func (l Layers) readUpper(ctx context.Context, folder string) []fs.DirEntry {
	if l.away != nil {
		return l.away.ReadUpper(ctx, folder)
	}
	entries, _ := os.ReadDir(filepath.Join(l.Upper(), folder))
	return entries
}

func (l Layers) readLower(_ context.Context, folder string) []fs.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(l.Lower, folder))
	return entries
}

// MountOptions names the layers to mount(2).
func (l Layers) MountOptions() string {
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace
	return "lowerdir=" + escape(l.Lower) + ",upperdir=" + escape(l.Upper()) + ",workdir=" + escape(l.Work())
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
