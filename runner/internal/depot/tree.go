package depot

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// A tree is a copy in a depot.
type tree struct {
	dir string
	label
}

// A label is all that is kept in memory about a tree.
type label struct {
	Lineage string
	// Listing is the digest of its list.
	Listing store.Digest
	// Boot identifies the start of the machine in which its files were last known to be whole.
	Boot string
	Used time.Time
}

// path is where the copy lies in the depot.
func (t *tree) path() string { return path.Join("trees", filepath.Base(t.dir), "root") }

func (t *tree) file(name string) string { return filepath.Join(t.dir, "root", name) }
func (t *tree) listFile() string        { return filepath.Join(t.dir, "list") }
func (t *tree) labelFile() string       { return filepath.Join(t.dir, "label") }

func (t *tree) readLabel() error {
	data, err := os.ReadFile(t.labelFile())
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &t.label)
}

func (t *tree) writeLabel() error {
	data, err := json.Marshal(t.label)
	if err != nil {
		return err
	}
	return hostfile.WriteUnsynced(t.labelFile(), data)
}

// distrust must come before any change to a tree.
func (t *tree) distrust() error {
	if err := os.Remove(t.labelFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isWhole reports whether a tree is sure to hold what its list says.
func (t *tree) isWhole(boot string) bool { return t.Boot == boot || t.listing(boot) != nil }

// listing returns what the tree holds, or nil if that is not known for sure.
// Files are not synced, so after a restart of the machine one may be short.
func (t *tree) listing(boot string) listing {
	if t == nil {
		return nil
	}
	data, err := os.ReadFile(t.listFile())
	if err != nil || store.Sum(data) != t.Listing {
		return nil
	}
	l, _ := decodeListing(data) // it has the digest of what was encoded
	if t.Boot == boot {
		return l
	}
	for _, e := range l {
		if info, err := os.Lstat(t.file(e.path)); err != nil || e.mode.IsRegular() && info.Size() != e.size {
			return nil
		}
	}
	return l
}
