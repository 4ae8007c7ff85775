// Package cache keeps folders that one sandbox has filled, for later ones to start with.
//
// No sandbox writes here. A guest packs a folder of its stage, and the
// supervisor unpacks that into a new [Entry], which never changes and takes the
// place of the last of its key whole. So two tasks at once cannot mix their
// files. An entry reaches a sandbox as part of a snapshot, or as a read-only mount.
//
//	ID/N      each of its folders, by number
//	ID/label  written once those are on disk, so a crash leaves no half of one
package cache

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// Past these, the entries that were used longest ago are deleted.
const (
	keptFor     = 14 * 24 * time.Hour
	keptEntries = 256
	keptBytes   = 20 << 30
)

// A Label describes an entry.
type Label struct {
	runner.Cache
	// Key stands for all that a sandbox must have in common with the one that filled it.
	Key store.Digest
	// Stamp is the caller's, to tell whether it is up to date.
	Stamp string
}

// An Entry is some folders as one sandbox left them.
type Entry struct {
	Label
	dir string
	// Guarded by Store.mu. An entry that is gone is deleted by its last user.
	users int
	gone  bool
}

// Dir returns where the folder Folders[n] is.
func (e *Entry) Dir(n int) string { return filepath.Join(e.dir, strconv.Itoa(n)) }

func (e *Entry) labelFile() string { return filepath.Join(e.dir, "label") }

// A Store is a folder of entries. Only one process may have it open, and it is
// safe for concurrent use.
type Store struct {
	dir string
	// settling counts the entries whose labels are still to be written.
	settling sync.WaitGroup

	mu      sync.Mutex
	entries []*Entry
}

// Open reads a store, which need not exist, and deletes what is unfinished or old.
func Open(dir string) *Store {
	s := &Store{dir: dir}
	found, _ := os.ReadDir(dir) // a new home has none
	for _, f := range found {
		e := &Entry{dir: filepath.Join(dir, f.Name())}
		data, _ := os.ReadFile(e.labelFile())
		info, err := os.Stat(e.labelFile())
		if err != nil || json.Unmarshal(data, &e.Label) != nil {
			_ = os.RemoveAll(e.dir) // it only takes up space, and the next Open tries again
			continue
		}
		e.Used = info.ModTime()
		s.entries = append(s.entries, e)
	}
	s.trim()
	return s
}

// Close returns once every entry is durable.
func (s *Store) Close() { s.settling.Wait() }

// Use returns the entry that has a key, or nil. Its files stay until ctx ends.
func (s *Store) Use(ctx context.Context, key store.Digest) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if _, err := os.Stat(e.dir); e.Key == key && err == nil {
			e.Used = time.Now()
			_ = os.Chtimes(e.labelFile(), e.Used, e.Used) // it may not be written yet
			s.hold(ctx, e)
			return e
		}
	}
	return nil
}

// Hold keeps the files of an entry that is in use until ctx ends, even if it is removed.
func (s *Store) Hold(ctx context.Context, e *Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(ctx, e)
}

// hold needs s.mu.
func (s *Store) hold(ctx context.Context, e *Entry) {
	e.users++
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		e.users--
		last := e.gone && e.users == 0
		s.mu.Unlock()
		if last {
			_ = os.RemoveAll(e.dir) // it has no label, so the next Open tries again
		}
	})
}

// List describes every entry, the latest used first.
func (s *Store) List() (all []runner.Cache) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	for _, e := range s.entries {
		all = append(all, e.Cache)
	}
	return all
}

// sort needs s.mu.
func (s *Store) sort() {
	slices.SortStableFunc(s.entries, func(a, b *Entry) int { return b.Used.Compare(a.Used) })
}

// Remove deletes the entries that match, and returns them. It asks about the latest used first.
func (s *Store) Remove(match func(Label) bool) (removed []runner.Cache, err error) {
	var unused []*Entry
	s.mu.Lock()
	s.sort()
	s.entries = slices.DeleteFunc(s.entries, func(e *Entry) bool {
		if e.gone = match(e.Label); e.gone {
			removed, err = append(removed, e.Cache), errors.Join(err, os.RemoveAll(e.labelFile()))
			if e.users == 0 {
				unused = append(unused, e)
			}
		}
		return e.gone
	})
	s.mu.Unlock()
	for _, e := range unused {
		err = errors.Join(err, os.RemoveAll(e.dir))
	}
	return removed, err
}

// trim also drops an entry that a later one of its key has replaced.
func (s *Store) trim() {
	var bytes int64
	keys := map[store.Digest]bool{}
	_, _ = s.Remove(func(l Label) bool { // what stays only takes up space
		if keys[l.Key] || time.Since(l.Used) > keptFor || len(keys) == keptEntries || len(keys) > 0 && bytes+l.Size > keptBytes {
			return true
		}
		keys[l.Key], bytes = true, bytes+l.Size
		return false
	})
}

// Commit makes a draft the entry of its key. Its files stay until ctx ends.
func (s *Store) Commit(ctx context.Context, d *Draft) *Entry {
	e := d.entry
	s.mu.Lock()
	d.entry, e.Used = nil, time.Now()
	s.entries = slices.Insert(s.entries, 0, e)
	s.hold(ctx, e)
	s.mu.Unlock()
	s.trim()
	s.settling.Go(func() {
		err := syncDisk(e.dir)
		s.mu.Lock()
		defer s.mu.Unlock()
		if data, _ := json.Marshal(e.Label); err == nil && !e.gone { // it holds only text and numbers
			_ = os.WriteFile(e.labelFile(), data, 0o600) // or else it serves only this supervisor
		}
	})
	return e
}
