package depot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"agentgate/runner"
	"agentgate/runner/internal/snapshot"
)

// Limits on a folder that is sent. A snapshot has the policy's.
const (
	maxFiles = 500_000
	maxBytes = 8 << 30
)

// racyFor is longer than a tick of the clock, within which a second edit may leave a file's times as they were.
const racyFor = 50 * time.Millisecond

// A Source is a tree of this machine, as it was when it was listed.
type Source struct {
	root    string
	listing listing
	// blank are the paths that are sent empty.
	blank []string
}

// Snapshot lists a snapshot from its manifest, and so reads none of its files.
func Snapshot(ctx context.Context, dir string) (*Source, error) {
	s := &Source{root: dir}
	if !snapshot.List(dir, func(e snapshot.Entry) { s.add(entry{e.Path, e.Mode, e.Size, e.ModTime, e.Version}) }) {
		return Folder(ctx, dir, nil)
	}
	s.listing.sorted()
	return s, nil
}

// Folder lists a folder or a file, without what cannot be read and what is no
// file, link or folder. The blank paths, which are below root, are listed as empty.
func Folder(ctx context.Context, root string, blank []string) (*Source, error) {
	s := &Source{root: root, blank: blank}
	racy := time.Now().Add(-racyFor).UnixNano()
	var bytes int64
	err := filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		var st unix.Stat_t
		if err == nil {
			err = unix.Lstat(name, &st)
		}
		if name != root && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			return nil
		} else if err != nil {
			return err
		}
		e := entry{strings.TrimPrefix(name[len(root):], "/"), d.Type() | fs.FileMode(st.Mode&0o777), st.Size, st.Mtim.Nano(), snapshot.Version(st.Ctim.Nano(), st.Ino)}
		switch {
		case slices.Contains(blank, name):
			s.add(entry{path: e.path, mode: d.Type()&fs.ModeDir | 0o555})
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		case d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0, d.Type().IsRegular() && !readable(name, e.mode):
			return nil
		case snapshot.MayChangeUnseen(st.Ctim.Nano(), racy):
			e.version = rand.Uint64()
		}
		s.add(e)
		if bytes += e.size; len(s.listing) > maxFiles || bytes > maxBytes {
			return runner.NotStarted.Errorf("%s has more than %d files or %s, which is the most that is sent to an engine", root, maxFiles, units.BytesSize(maxBytes)).
				WithHint("mount a smaller folder, or put it in an image and name that with --image")
		}
		return ctx.Err()
	})
	s.listing.sorted()
	if err == nil && len(s.listing) == 0 {
		err = &fs.PathError{Op: "read", Path: root, Err: os.ErrPermission}
	}
	return s, cmp.Or(err, ctx.Err())
}

// readable asks the kernel only about a file that not everyone may read.
func readable(name string, mode fs.FileMode) bool {
	return mode&0o444 == 0o444 || unix.Access(name, unix.R_OK) == nil
}

func (s *Source) add(e entry) {
	if e.mode.IsDir() {
		e.size, e.version = 0, 0
	}
	s.listing = append(s.listing, e)
}
