package boltfile

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"math"
	"os"
)

// Numbers of bbolt's file format, version 2.
const (
	magic       = 0xED0CDAED
	headerSize  = 16 // of a page, and of a bucket before its inline page
	elementSize = 16
	metaSize    = 64
	maxKey      = 1 << 15
	noFreelist  = math.MaxUint64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
)

const foreign = Damage("the file is not a journal")

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

// A Layout says where one commit lies in a file.
type Layout struct {
	file                                    io.ReaderAt
	pageSize, root, freelist, pages, commit uint64
	// vet, if it is set, sees each page that a [Tree] reads.
	vet func(p page, depth int) error
}

// Size returns the bytes that the commit's pages take.
func (l Layout) Size() uint64 { return l.pages * l.pageSize }

// cutShort explains a read that found the file shorter than when it was opened.
func cutShort(err error) error {
	if err == io.EOF { //nolint:errorlint // ReadAt does not wrap it
		return Damage("a page cannot be read: the file is cut short")
	}
	return err
}

// readLayout reads the last commit's layout. No commit may run during the call.
func readLayout(file *os.File) (Layout, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return Layout{}, err
	case !info.Mode().IsRegular():
		return Layout{}, foreign
	case info.Size() == 0:
		return Layout{}, Damage("the file is empty")
	}
	size := uint64(info.Size())
	first, err := readMeta(file, 0, size)
	if err != nil {
		return Layout{}, err
	}
	last, err := readMeta(file, first.pageSize, size)
	if err != nil {
		return Layout{}, err
	}
	if first.commit > last.commit {
		last = first
	}
	switch {
	case last.freelist == noFreelist || last.pageSize != first.pageSize:
		return Layout{}, foreign
	case last.pages > size/last.pageSize:
		return Layout{}, damagef("the file is cut short: it has %d of its %d pages", size/last.pageSize, last.pages)
	}
	return last, nil
}

func readMeta(file io.ReaderAt, offset, size uint64) (Layout, error) {
	var page [headerSize + metaSize]byte
	if _, err := file.ReadAt(page[:], int64(offset)); err != nil && err != io.EOF {
		return Layout{}, err
	}
	meta := page[headerSize:]
	sum := fnv.New64a()
	sum.Write(meta[:56])
	l := Layout{file, u32(meta[8:]), u64(meta[16:]), u64(meta[32:]), u64(meta[40:]), u64(meta[48:]), nil}
	switch {
	case offset == 0 && u32(meta) != magic:
		return l, foreign
	case size < offset+uint64(len(page)):
		return l, damagef("the file is cut short: it has only %d bytes", size)
	case sum.Sum64() != u64(meta[56:]):
		// A meta page is written within one sector, so no crash tears it.
		return l, Damage("a meta page does not match its checksum")
	case u32(meta) != magic || u32(meta[4:]) != 2 || l.pageSize < 1<<10 || l.pageSize > 1<<16:
		return l, foreign
	}
	return l, nil
}
