package snapshot

import (
	"crypto/sha256"
	"encoding/binary"

	"agentgate/store"
)

// A manifest is a version, then each node before its children: a header of
// fixed size, and the name.
const (
	manifestVersion = 1
	headerSize      = 4 + 4 + 4 + 4*8
)

func appendNode(data []byte, name string, s stamp, children int) []byte {
	le := binary.LittleEndian
	data = le.AppendUint32(data, uint32(len(name)))
	data = le.AppendUint32(data, uint32(children))
	data = le.AppendUint32(data, s.mode)
	data = le.AppendUint64(data, uint64(s.size))
	data = le.AppendUint64(data, uint64(s.mtime))
	data = le.AppendUint64(data, uint64(s.ctime))
	data = le.AppendUint64(data, s.inode)
	return append(data, name...)
}

func encodeManifest(root *node) []byte {
	return appendTree(append(make([]byte, 0, 1+encodedSize(root)), manifestVersion), root)
}

func encodedSize(n *node) int {
	size := headerSize + len(n.name)
	for _, child := range n.children {
		size += encodedSize(child)
	}
	return size
}

func appendTree(data []byte, n *node) []byte {
	data = appendNode(data, n.name, n.stamp, len(n.children))
	for _, child := range n.children {
		data = appendTree(data, child)
	}
	return data
}

// decodeManifest returns nil unless data is a whole manifest of this version.
func decodeManifest(data []byte) *node {
	if len(data) == 0 || data[0] != manifestVersion {
		return nil
	}
	root, rest := decodeTree(data[1:])
	if len(rest) > 0 {
		return nil
	}
	return root
}

func decodeTree(data []byte) (n *node, rest []byte) {
	if len(data) < headerSize {
		return nil, nil
	}
	le := binary.LittleEndian
	nameSize, children, rest := uint64(le.Uint32(data)), le.Uint32(data[4:]), data[headerSize:]
	if nameSize > uint64(len(rest)) {
		return nil, nil
	}
	n = &node{name: string(rest[:nameSize]), stamp: stamp{
		mode:  le.Uint32(data[8:]),
		size:  int64(le.Uint64(data[12:])),
		mtime: int64(le.Uint64(data[20:])),
		ctime: int64(le.Uint64(data[28:])),
		inode: le.Uint64(data[36:]),
	}}
	rest = rest[nameSize:]
	for range children {
		var child *node
		if child, rest = decodeTree(rest); child == nil {
			return nil, nil
		}
		n.children = append(n.children, child)
	}
	return n, rest
}

// fingerprint digests and counts a tree's files. It passes over git's folders,
// and over the times of folders, which an editor's swap file would change.
func fingerprint(root *node) (digest store.Digest, files int) {
	hash := sha256.New()
	var data []byte
	var visit func(n *node, depth int)
	visit = func(n *node, depth int) {
		if n.name == gitFolder || n.mode == 0 {
			return
		}
		s := n.stamp
		if s.isFolder() {
			s = stamp{mode: s.mode}
		} else {
			files++
		}
		if data = appendNode(data, n.name, s, depth); len(data) > 1<<15 {
			hash.Write(data)
			data = data[:0]
		}
		for _, child := range n.children {
			visit(child, depth+1)
		}
	}
	visit(root, 0)
	hash.Write(data)
	return store.Digest(hash.Sum(nil)), files
}
