// Package snapshot keeps the frozen copies of projects that tasks see.
//
// A snapshot is the lower layer of a task's overlay, so it must never change
// while a task holds it, and must share nothing with the live project. Taking
// one has two steps. A scan describes what the task should see as a tree of
// nodes, by stat alone. A build then makes a folder match that tree, doing as
// little as it can: nothing if a snapshot already matches, an update in place
// if one is not held, and otherwise hard links to the latest for all that has
// not changed.
//
// A store's folder holds, for each snapshot:
//
//	ID/tree      the files
//	ID/manifest  the nodes that they were built from
//	ID/summary   written last and removed first, so a crash leaves nothing trusted
//
// and a link to the ID in holds/ for each holder.
package snapshot

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentgate/runner"
	"agentgate/store"
)

// A Snapshot is a frozen copy of a project. It is valid while it is held.
type Snapshot struct {
	// Dir is its root. Below the store's folder, it has no ',' or ':'.
	Dir string
	// Files counts files and links, apart from git's own.
	Files int
	// Fingerprint changes with any file that the task sees, apart from git's own.
	Fingerprint store.Digest
	// Notices are sentences for the operator. They quote paths, so escape them to print.
	Notices []string
	Grafts  []Graft
}

// A Store is a folder of snapshots. Only one process may have it open, and it
// is safe for concurrent use.
type Store struct {
	dir  string
	boot string

	mu       sync.Mutex
	lineages map[lineageKey]*lineage
	holds    map[string]*frozen
}

const (
	holdsFolder = "holds"
	holdPrefix  = "by-" // so that no holder's name is "." or ".."
)

// Open opens or makes a store, and removes what a crash left unfinished.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(dir, holdsFolder), 0o700); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	boot, err := bootID()
	if err != nil {
		boot = rand.Text()
	}
	s := &Store{dir: dir, boot: boot, lineages: map[lineageKey]*lineage{}, holds: map[string]*frozen{}}
	byID, err := s.loadSnapshots()
	if err == nil {
		err = s.loadHolds(byID)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) loadSnapshots() (map[string]*frozen, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	byID := map[string]*frozen{}
	for _, entry := range entries {
		if entry.Name() == holdsFolder {
			continue
		}
		f := &frozen{dir: filepath.Join(s.dir, entry.Name())}
		if err := f.readSummary(); errors.Is(err, errUnfinished) {
			_ = removeAll(f.dir) // it only takes up space, and the next Open tries again
			continue
		} else if err != nil {
			return nil, err
		}
		byID[entry.Name()] = f
		l := s.lineage(f.Lineage)
		l.snapshots = append(l.snapshots, f)
	}
	for _, l := range s.lineages {
		slices.SortFunc(l.snapshots, func(a, b *frozen) int { return b.Used.Compare(a.Used) })
	}
	return byID, nil
}

func (s *Store) loadHolds(byID map[string]*frozen) error {
	entries, err := os.ReadDir(filepath.Join(s.dir, holdsFolder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		link := filepath.Join(s.dir, holdsFolder, entry.Name())
		id, _ := os.Readlink(link)
		escaped, ok := strings.CutPrefix(entry.Name(), holdPrefix)
		if holder, err := url.PathUnescape(escaped); err == nil && ok && byID[id] != nil {
			s.holds[holder] = byID[id]
		} else if err := os.Remove(link); err != nil {
			return err
		}
	}
	return nil
}

// Held returns the snapshot that holder holds, or a [runner.NotFound] error.
func (s *Store) Held(holder string) (*Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.holds[holder]; f != nil {
		return f.snapshot(), nil
	}
	return nil, runner.NotFound.Errorf("the snapshot of %s is gone", holder).WithHint("run the task again")
}

// Hold gives one more holder to a snapshot that is held.
func (s *Store) Hold(holder string, snapshot *Snapshot) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.holds {
		if f.treeDir() == snapshot.Dir {
			return s.hold(holder, f)
		}
	}
	return runner.NotFound.Errorf("the snapshot for %s was already released", holder)
}

// Holders lists, in order, all that hold a snapshot. Holds survive a restart.
func (s *Store) Holders() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.holds))
}

// Release ends holder's hold, if it has one. The snapshot may then change or
// vanish, so it must no longer be mounted.
func (s *Store) Release(holder string) error {
	s.mu.Lock()
	err := os.Remove(s.holdLink(holder))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = nil
		delete(s.holds, holder)
	}
	s.mu.Unlock()
	return errors.Join(err, s.prune())
}

// hold needs s.mu.
func (s *Store) hold(holder string, f *frozen) error {
	next := filepath.Join(s.dir, holdsFolder, "next")
	_ = os.Remove(next) // if it stays, Symlink says so
	if err := os.Symlink(filepath.Base(f.dir), next); err != nil {
		return err
	}
	if err := os.Rename(next, s.holdLink(holder)); err != nil {
		return err
	}
	s.holds[holder] = f
	return nil
}

// isHeld needs s.mu.
func (s *Store) isHeld(f *frozen) bool {
	for _, held := range s.holds {
		if held == f {
			return true
		}
	}
	return false
}

func (s *Store) holdLink(holder string) string {
	return filepath.Join(s.dir, holdsFolder, holdPrefix+url.PathEscape(holder))
}
