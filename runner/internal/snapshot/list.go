package snapshot

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// An Entry is a file, link or folder of a snapshot, as it lies there.
type Entry struct {
	// Path is empty for the root.
	Path          string
	Mode          fs.FileMode
	Size, ModTime int64
	// Version is the same in every snapshot that has this content from the same file.
	Version uint64
}

// Version tells apart contents that have one size and modification time.
func Version(ctime int64, inode uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // so that no change of the inode alone is lost
	return uint64(ctime) + inode*odd
}

// MayChangeUnseen reports whether an edit at some time could have left a ctime as it is.
func MayChangeUnseen(ctime, at int64) bool { return settlesAt(ctime) > at }

// List visits all that a held snapshot has, by its [Snapshot.Dir]. It reports
// whether there was a manifest to tell.
func List(dir string, visit func(Entry)) bool {
	f := frozen{dir: filepath.Dir(dir)}
	data, _ := os.ReadFile(f.manifestFile()) // none decodes to nothing
	root := decodeManifest(data)
	if root == nil || f.treeDir() != dir {
		return false
	}
	listNode(root, "", visit)
	return true
}

func listNode(n *node, path string, visit func(Entry)) {
	e := Entry{Path: path, Mode: fs.FileMode(n.mode & 0o777), Size: n.size, ModTime: n.mtime, Version: Version(n.ctime, n.inode)}
	switch {
	case n.isFolder():
		e.Mode |= fs.ModeDir | 0o500
	case n.isLink():
		e.Mode |= fs.ModeSymlink
	case n.isFile():
		e.Mode |= 0o400
	default:
		return // it vanished while it was copied
	}
	if n.ctime == -1 { // it changed while it was copied
		e.Version = rand.Uint64()
	}
	visit(e)
	for _, child := range n.children {
		listNode(child, join(path, child.name), visit)
	}
}
