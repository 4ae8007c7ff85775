// Package depot keeps stages on an engine that cannot use this machine's files.
//
// A depot is one volume. It holds copies of trees, such as snapshots and the
// policy's mounts, and for each stage an upper layer. The engine mounts from
// there just what it would have mounted from the host. The volume's only
// writer, apart from the overlays, is its keeper: this program in a container
// that runs nothing of a task's. A [Client] talks to it as to a guest.
//
//	program/ID        this program, which the engine copies in
//	trees/NAME/root   a copy, which never changes while a stage holds it
//	trees/NAME/list   what the copy holds
//	trees/NAME/label  written last and removed first
//	stages/NAME       upper and work, files/ made for its sandboxes, and in holds/ a link for each tree
//
// Copying a tree takes two round trips, and costs what has changed since the
// last of its lineage. The keeper sends a digest for each of a thousand buckets
// of that one's entries. The client answers with its own entries for the buckets
// that differ, the keeper says which files it lacks, and the client sends those.
package depot

import (
	"io/fs"
	"path"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Role is the argument that makes this program a keeper.
const Role = "__keeper"

// Dir is where a keeper has the volume, and Programs the folder there for this program.
const (
	Dir      = "/depot"
	Programs = "program"
)

// LowerSlot is the slot in which a stage holds its snapshot.
const LowerSlot = "lower"

// The calls to a keeper. Each serves a method of [Client].
const (
	opBoot    wire.Op = "boot"
	opOpen    wire.Op = "open"
	opHold    wire.Op = "hold"
	opSize    wire.Op = "size"
	opRoom    wire.Op = "room"
	opReadDir wire.Op = "read-dir"
	opStages  wire.Op = "stages"
	opDiscard wire.Op = "discard"
)

// A Stage is what a depot needs to know of one.
type Stage struct {
	Name  string
	Owner sandbox.User
	// Files are small ones for its sandboxes to show, by the names that [FilePath] takes.
	Files map[string]File
	// Old says that the depot has had it before, so that it must not be made anew.
	Old bool
}

// A File is sent whole each time.
type File struct {
	Mode    fs.FileMode
	Content []byte
}

// StagePath returns the folder in a depot that has a stage's [sandbox.Layers].
func StagePath(stage string) string { return path.Join("stages", stage) }

// FilePath returns the place in a depot of one of a stage's files.
func FilePath(stage, name string) string { return path.Join(StagePath(stage), "files", name) }

type opened struct {
	Lost  bool
	Lower string
}

type holdRequest struct {
	Stage, Slot, Lineage string
	Owner                sandbox.User
	Listing              store.Digest
	Entries              int
	Compressed           bool
}

// A holdReply has the tree's path once it is held, and until then the buckets of the latest.
type holdReply struct {
	Path    string
	Buckets []uint64
}

type readRequest struct {
	Stage  string
	Folder store.Text
}
