package boltfile

import (
	"iter"

	"go.etcd.io/bbolt"
)

// bbolt keeps at least two values in a leaf, however large, and rewrites the
// whole leaf to add a neighbour. So a value past bulky gets a bucket to itself,
// and is written once.
const (
	bulky    = 8 << 10
	bulkyKey = "value"
)

// MaxValue is the size past which a value is taken for damage, and not read.
const MaxValue = 129 << 20

// A Bucket is a [Tree] that is being written.
type Bucket struct {
	*bbolt.Bucket
	scout *tree
}

// Put stores a small value.
func (b Bucket) Put(key, value []byte) error {
	b.scout.visit(key)
	return b.Bucket.Put(key, value)
}

// Delete removes what Put stored.
func (b Bucket) Delete(key []byte) error {
	b.scout.visitAround(key)
	return b.Bucket.Delete(key)
}

// Add stores a value of any size under a key that is not in use.
func (b Bucket) Add(key, value []byte) error {
	if len(value) <= bulky {
		return b.Put(key, value)
	}
	b.scout.visit(key)
	own, err := b.CreateBucket(key)
	if err != nil {
		return err
	}
	return own.Put([]byte(bulkyKey), value)
}

// Get implements [Tree].
func (b Bucket) Get(key []byte) []byte {
	b.scout.visit(key)
	if value := b.Bucket.Get(key); value != nil {
		return value
	}
	if own := b.Bucket.Bucket(key); own != nil {
		return own.Get([]byte(bulkyKey))
	}
	return nil
}

// From implements [Tree].
func (b Bucket) From(start []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		b.scout.visitAround(start)
		c := b.Cursor()
		for k, _ := c.Seek(start); k != nil && yield(k); {
			b.scout.visitAround(k)
			k, _ = c.Next()
		}
	}
}

// Below implements [Tree].
func (b Bucket) Below(end []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		b.scout.visitAround(end)
		c := b.Cursor()
		k, _ := c.Seek(end)
		if k == nil {
			k, _ = c.Last()
		} else {
			k, _ = c.Prev()
		}
		for k != nil && yield(k) {
			b.scout.visitAround(k)
			k, _ = c.Prev()
		}
	}
}

// Room estimates how much of a file a value of this size takes, with its key.
func Room(size int) int64 {
	const page, entry = 4 << 10, 40
	if size > bulky {
		return int64((size+entry+page-1)/page*page + 2*entry)
	}
	return int64(size+entry) * 4 / 3
}
