package store

import (
	"bytes"
	"iter"
	"math"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
)

// A view is the journal as one transaction sees it.
type view struct {
	folded
	records, threads, index, content *bbolt.Bucket
}

func (j *Journal) newView(tx *bbolt.Tx) (*view, error) {
	v := &view{
		records: tx.Bucket([]byte(recordsBucket)),
		threads: tx.Bucket([]byte(threadsBucket)),
		index:   tx.Bucket([]byte(indexBucket)),
		content: tx.Bucket([]byte(contentBucket)),
	}
	if v.records == nil || v.threads == nil || v.index == nil || v.content == nil {
		return nil, &DamageError{Cause: "one of its buckets is missing"}
	}
	v.rows = func(key string) []byte { return v.index.Get([]byte(key)) }
	v.record = func(seq uint64) (Record, error) {
		h, err := v.header(seq)
		if err != nil {
			return Record{}, err
		}
		return j.cache.open(h, v.part(seq, payloadPart))
	}
	return v, nil
}

func (v *view) part(seq uint64, part byte) []byte { return boltfile.Get(v.records, partKey(seq, part)) }

func (v *view) header(seq uint64) (header, error) { return openHeader(seq, v.part(seq, headerPart)) }

// lastSeq returns the number of the last record, or 0.
func (v *view) lastSeq() uint64 {
	c := v.records.Cursor()
	k, _ := c.Last()
	if len(k) > 0 && k[len(k)-1] == listPart { // it waits for its record
		k, _ = c.Prev()
	}
	if len(k) == 0 {
		return 0
	}
	return lastNumber(k[:len(k)-1])
}

// hashOf returns a record's hash, or zero for record 0.
func (v *view) hashOf(seq uint64) (Digest, error) {
	if seq == 0 {
		return Digest{}, nil
	}
	return headerHash(seq, v.part(seq, headerPart))
}

// ascending yields the numbers that follow prefix in b's keys, from after+1.
func ascending(b *bbolt.Bucket, prefix string, after uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		c := b.Cursor()
		for k, _ := c.Seek([]byte(key(prefix, after))); k != nil && bytes.HasPrefix(k, []byte(prefix)); k, _ = c.Next() {
			if n := lastNumber(k); n > after && !yield(n) {
				return
			}
		}
	}
}

// descending yields the numbers that follow prefix in b's keys, greatest first.
func descending(b *bbolt.Bucket, prefix string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		c := b.Cursor()
		k, _ := c.Seek([]byte(key(prefix, math.MaxUint64, 0)))
		if k == nil {
			k, _ = c.Last()
		} else {
			k, _ = c.Prev()
		}
		for k != nil && bytes.HasPrefix(k, []byte(prefix)) && yield(lastNumber(k)) {
			k, _ = c.Prev()
		}
	}
}

func greatest(b *bbolt.Bucket, prefix string) uint64 {
	for n := range descending(b, prefix) {
		return n
	}
	return 0
}
