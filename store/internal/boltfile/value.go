package boltfile

import "go.etcd.io/bbolt"

// bbolt keeps at least two values in a leaf, however large, and rewrites the
// whole leaf to add a neighbour. So a value past bulky gets a bucket to itself,
// and is written once.
const (
	bulky    = 8 << 10
	bulkyKey = "value"
)

// Put stores a value of any size under a key that is not in use.
func Put(b *bbolt.Bucket, key, value []byte) error {
	if len(value) <= bulky {
		return b.Put(key, value)
	}
	own, err := b.CreateBucket(key)
	if err != nil {
		return err
	}
	return own.Put([]byte(bulkyKey), value)
}

// Get returns what [Put] stored, or nil. The bytes last as long as b's
// transaction.
func Get(b *bbolt.Bucket, key []byte) []byte {
	if value := b.Get(key); value != nil {
		return value
	}
	if own := b.Bucket(key); own != nil {
		return own.Get([]byte(bulkyKey))
	}
	return nil
}

// Take returns a copy of what [Put] stored, or nil, and frees the key.
func Take(b *bbolt.Bucket, key []byte) ([]byte, error) {
	value := append([]byte(nil), Get(b, key)...)
	if len(value) > bulky {
		return value, b.DeleteBucket(key)
	}
	return value, b.Delete(key)
}
