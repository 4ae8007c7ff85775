package snapshot

import (
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentgate/store"
)

// A node is a file, link or folder that a snapshot holds.
type node struct {
	name string
	stamp
	children []*node // in order of name

	// source is the absolute path to copy from, if that is not name in the
	// parent's source. Neither it nor content is kept in a manifest.
	source string
	// content is that of a made file.
	content []byte
}

// A stamp tells one version of a file from another without reading it. The zero
// stamp is that of something absent.
type stamp struct {
	mode         uint32
	size         int64
	mtime, ctime int64
	// inode is part of the content's digest for a made file.
	inode uint64
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{mode: modeOf(st), size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino}
}

// stampAt follows links.
func stampAt(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

func (s stamp) isFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isFile() bool   { return s.mode&unix.S_IFMT == unix.S_IFREG }
func (s stamp) isLink() bool   { return s.mode&unix.S_IFMT == unix.S_IFLNK }

// isMade reports whether the node is ours, and no copy of anything.
func (s stamp) isMade() bool { return s.ctime == 0 && (s.isFile() || s.inode == 0) }

// madeAt is the modification time of what is made: any constant would do.
const madeAt = 1e18

func madeFile(name string, content []byte) *node {
	sum := store.Sum(content)
	return &node{name: name, content: content, stamp: stamp{
		mode: unix.S_IFREG | 0o644, size: int64(len(content)), mtime: madeAt, inode: binary.BigEndian.Uint64(sum[:]),
	}}
}

// madeFolder passes over nil children.
func madeFolder(name string, children ...*node) *node {
	return &node{name: name, children: inOrder(children), stamp: stamp{mode: unix.S_IFDIR | 0o755, mtime: madeAt}}
}

func inOrder(nodes []*node) []*node {
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	return nodes
}

// child returns nil if there is none, or if n is nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

// same reports whether two nodes and all below them are alike.
func same(a, b *node) bool {
	return a != nil && b != nil && a.name == b.name && a.stamp == b.stamp && slices.EqualFunc(a.children, b.children, same)
}

// join makes a path relative to the project, whose root is "".
func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// split undoes join.
func split(path string) (folder, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}
