// Package stage reads and writes a task's stage from inside a sandbox.
//
// The marks that an overlay leaves on replaced and renamed folders can be read
// only by the host's root. So the upper layer says no more than where to look,
// and the merged view of those places is compared with the snapshot.
package stage

import (
	"context"
	"io"
	"io/fs"

	"agentgate/store"
)

// A Stage is a stage as the supervisor sees it, through a guest. All that it
// says is a claim. Paths are relative to the project and use slashes.
type Stage interface {
	// Scan lists, in no order, every path that may differ from the snapshot.
	// A path that is not listed is as in the snapshot, unless a listed parent
	// of it is not a Folder: then it does not exist.
	Scan(ctx context.Context) ([]Item, error)
	// Open reads a regular file, following no link.
	Open(ctx context.Context, path store.Text) (io.ReadCloser, error)
	// Write replaces whatever stands at item.Path, making its parents. Content
	// is read for a File only. Writing Absent removes a folder only if it is empty.
	Write(ctx context.Context, item Item, content io.Reader) error
}

// An Item is what stands at a path in a stage.
type Item struct {
	Path store.Text `json:"path"`
	Type Type       `json:"type"`
	// Mode holds the nine permission bits.
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
	Link store.Text  `json:"link,omitempty"`
}

// A Type is a kind of item.
type Type string

// The types of item.
const (
	Absent  Type = "absent"
	File    Type = "file"
	Link    Type = "link"
	Folder  Type = "folder"
	Special Type = "special" // a FIFO, socket or device, or a folder nested too deep to read
)
