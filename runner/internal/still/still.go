// Package still copies a stage as it is at one moment, for a command that is to
// see just that, and describes the copy for whoever must approve the command.
//
// Unlike a change, a still holds everything: ignored files, git's own, and parts
// that were denied or that policy would not let be proposed.
package still

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A Still is a stage that nothing writes to.
type Still struct {
	stage stage.Stage
	// lower is the folder of the snapshot.
	lower string
	// items are in order of path, and differ from the snapshot.
	items []item
}

type item struct {
	stage.Item
	sum store.Digest
}

// Take copies a stage onto an empty one over the same snapshot. FIFOs, sockets
// and devices are left out. Nothing else may write to either.
func Take(ctx context.Context, from, to stage.Stage, lower string) (*Still, error) {
	listed, err := from.Scan(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b stage.Item) int { return cmp.Compare(a.Path, b.Path) })
	s := &Still{stage: to, lower: lower}
	for _, found := range listed {
		if name := string(found.Path); !filepath.IsLocal(name) || path.Clean(name) != name {
			return nil, fmt.Errorf("the stage lists %q, which is not a path in the project", name)
		}
		if found.Type == stage.Special {
			found = stage.Item{Path: found.Path, Type: stage.Absent}
		}
		copied, err := s.copy(ctx, from, found)
		if err != nil {
			return nil, fmt.Errorf("copying %s: %w", found.Path, err)
		}
		if s.differs(copied) {
			s.items = append(s.items, copied)
		}
	}
	return s, nil
}

func (s *Still) copy(ctx context.Context, from stage.Stage, found stage.Item) (item, error) {
	switch found.Type {
	case stage.File:
		content, err := from.Open(ctx, found.Path)
		if err != nil {
			return item{}, err
		}
		defer content.Close()
		hash := sha256.New()
		err = s.stage.Write(ctx, found, io.TeeReader(io.LimitReader(content, found.Size), hash))
		return item{found, store.Digest(hash.Sum(nil))}, err
	case stage.Absent:
		// Only an empty folder can be removed, but a link can replace any.
		if before := s.before(found.Path); before != nil && before.IsDir() {
			if err := s.stage.Write(ctx, stage.Item{Path: found.Path, Type: stage.Link, Link: "."}, nil); err != nil {
				return item{}, err
			}
		}
	}
	return item{Item: found}, s.stage.Write(ctx, found, nil)
}

// before returns what the snapshot has at a path, following no link, or nil.
func (s *Still) before(name store.Text) (info fs.FileInfo) {
	full := s.lower
	for part := range strings.SplitSeq(string(name), "/") {
		if info != nil && !info.IsDir() {
			return nil
		}
		full = filepath.Join(full, part)
		if info, _ = os.Lstat(full); info == nil {
			return nil
		}
	}
	return info
}

func (s *Still) differs(it item) bool {
	before, name := s.before(it.Path), filepath.Join(s.lower, string(it.Path))
	switch {
	case before == nil || it.Type == stage.Absent:
		return before != nil || it.Type != stage.Absent
	case it.Type == stage.Folder:
		return !before.IsDir()
	case it.Type == stage.Link:
		target, err := os.Readlink(name)
		return err != nil || store.Text(target) != it.Link
	case before.Mode() != it.Mode || before.Size() != it.Size:
		return true
	}
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err != nil || store.Digest(hash.Sum(nil)) != it.sum
}

// Sum covers every path, mode, link and byte in which s differs from the snapshot.
func (s *Still) Sum() store.Digest {
	hash := sha256.New()
	for _, it := range s.items {
		fmt.Fprintf(hash, "%q %s %o %q %s\n", it.Path, it.Type, uint32(it.Mode), it.Link, it.sum)
	}
	return store.Digest(hash.Sum(nil))
}
