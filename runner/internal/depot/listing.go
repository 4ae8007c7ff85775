package depot

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// An entry is a file, link or folder of a tree. Equal entries have equal content.
type entry struct {
	// path is empty for the root.
	path          string
	mode          fs.FileMode
	size, modTime int64
	// version changes with the content, even if the size and the time do not.
	version uint64
}

// A listing is in order of path, which puts a folder before all that it holds.
type listing []entry

func (l listing) sorted() listing {
	slices.SortFunc(l, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return l
}

func (l listing) byPath() map[string]entry {
	entries := make(map[string]entry, len(l))
	for _, e := range l {
		entries[e.path] = e
	}
	return entries
}

func (e entry) appendTo(data []byte) []byte {
	for _, n := range [...]uint64{uint64(e.mode), uint64(e.size), uint64(e.modTime), e.version, uint64(len(e.path))} {
		data = binary.AppendUvarint(data, n)
	}
	return append(data, e.path...)
}

func (l listing) encode() (data []byte) {
	for _, e := range l {
		data = e.appendTo(data)
	}
	return data
}

var errListing = errors.New("a list of files is malformed")

func decodeListing(data []byte) (l listing, err error) {
	for len(data) > 0 {
		var fields [5]uint64
		for i := range fields {
			var size int
			if fields[i], size = binary.Uvarint(data); size <= 0 {
				return nil, errListing
			}
			data = data[size:]
		}
		if fields[4] > uint64(len(data)) {
			return nil, errListing
		}
		l = append(l, entry{string(data[:fields[4]]), fs.FileMode(fields[0]), int64(fields[1]), int64(fields[2]), fields[3]})
		data = data[fields[4]:]
	}
	return l, nil
}

// isTree reports whether every entry lies in a listed folder, so that building
// them follows no link and stays below the root.
func (l listing) isTree() bool {
	if len(l) == 0 || l[0].path != "" {
		return false
	}
	folders := map[string]bool{"": l[0].mode.IsDir()}
	for i, e := range l[1:] {
		if e.path <= l[i].path || !folders[parent(e.path)] || !filepath.IsLocal(e.path) || filepath.Clean(e.path) != e.path || e.path == "." {
			return false
		}
		if e.mode.IsDir() {
			folders[e.path] = true
		}
	}
	return true
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// buckets is how many parts a listing is compared in.
const buckets = 1024

func (e entry) bucket() int { return int(crc32.ChecksumIEEE([]byte(e.path)) % buckets) }

// digests are short, as the digest of the whole listing is checked afterwards.
func (l listing) digests() []uint64 {
	var parts [buckets][]byte
	for _, e := range l {
		b := e.bucket()
		parts[b] = e.appendTo(parts[b])
	}
	digests := make([]uint64, buckets)
	for b, part := range parts {
		if len(part) > 0 {
			sum := sha256.Sum256(part)
			digests[b] = binary.LittleEndian.Uint64(sum[:])
		}
	}
	return digests
}

// in returns the entries of the buckets for which the answer is as wanted.
func (l listing) in(chosen []bool, want bool) (some listing) {
	for _, e := range l {
		if chosen[e.bucket()] == want {
			some = append(some, e)
		}
	}
	return some
}
