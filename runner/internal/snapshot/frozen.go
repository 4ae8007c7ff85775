package snapshot

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// A frozen is a snapshot on disk.
type frozen struct {
	dir string
	summary
}

// A summary is all that is kept in memory about a snapshot.
type summary struct {
	Lineage lineageKey
	// Boot identifies the start of the machine in which it was built.
	Boot string
	Used time.Time
	// Manifest is the manifest's digest. A scan with the same one needs no build.
	Manifest    store.Digest
	Fingerprint store.Digest
	Files       int
	Notices     []store.Text
	Grafts      []Graft
}

var errUnfinished = errors.New("the snapshot was not finished")

func (f *frozen) treeDir() string      { return filepath.Join(f.dir, "tree") }
func (f *frozen) manifestFile() string { return filepath.Join(f.dir, "manifest") }
func (f *frozen) summaryFile() string  { return filepath.Join(f.dir, "summary") }

func (f *frozen) snapshot() *Snapshot {
	s := &Snapshot{Dir: f.treeDir(), Files: f.Files, Fingerprint: f.Fingerprint, Grafts: f.Grafts}
	for _, notice := range f.Notices {
		s.Notices = append(s.Notices, string(notice))
	}
	return s
}

func (f *frozen) readSummary() error {
	if !f.intact() {
		return errUnfinished
	}
	data, err := os.ReadFile(f.summaryFile())
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(data, &f.summary) != nil {
		return errUnfinished
	}
	return err
}

func (f *frozen) writeSummary(s summary) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return hostfile.WriteUnsynced(f.summaryFile(), data)
}

// intact notices a snapshot that someone removed to free the disk.
func (f *frozen) intact() bool {
	_, err := os.Lstat(f.treeDir())
	return err == nil
}

// nodes returns what the snapshot holds, or nil if that is not known for sure.
func (f *frozen) nodes() *node {
	if f == nil || !f.intact() {
		return nil
	}
	data, err := os.ReadFile(f.manifestFile())
	if err != nil || store.Sum(data) != f.Manifest {
		return nil
	}
	return decodeManifest(data)
}

// distrust must come before any change to a snapshot.
func (f *frozen) distrust() error {
	if err := os.Remove(f.summaryFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *frozen) remove() error {
	if err := f.distrust(); err != nil {
		return err
	}
	return removeAll(f.dir)
}

// removeAll also empties read-only folders.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(path))
}
