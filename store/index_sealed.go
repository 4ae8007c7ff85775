package store

import "crypto/sha256"

// The index is stored encrypted, and a digest in a key is replaced by its name.
// Otherwise a task's name, a project's path or a request could be confirmed by
// guessing it.

// digestMark follows the letter of a key that holds a digest. No number begins with it.
const digestMark = "#"

func (v *view) storedKey(key string) []byte {
	k := []byte(key)
	if end := 2 + sha256.Size; len(k) >= end && key[1:2] == digestMark {
		name := v.journal.key.Name(k[:end])
		copy(k[2:], name[:])
	}
	return k
}

// storedRow implements [rows]. A row that does not open is empty, and so malformed.
func (v *view) storedRow(key string) []byte {
	k := v.storedKey(key)
	stored := v.index.Get(k)
	if stored == nil {
		return nil
	}
	if row, ok := v.journal.key.Rows.Open(checksummed(k, stored), k); ok {
		return row
	}
	return []byte{}
}

// putRow stores a row, or deletes it if it is nil.
func (b *batch) putRow(key string, row []byte) error {
	k := b.storedKey(key)
	if row == nil {
		return b.toIndex.Delete(k)
	}
	return b.toIndex.Put(k, withChecksum(k, b.journal.key.Rows.Seal(nil, row, k)))
}
