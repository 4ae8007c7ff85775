package store

import (
	"bytes"
	"iter"
	"math"

	"agentgate/store/internal/boltfile"
)

// A view is the journal as one transaction sees it.
type view struct {
	folded
	journal                          *Journal
	records, threads, index, content boltfile.Tree
	// pruned remembers what isPruned found.
	pruned map[TaskID]bool
}

func (j *Journal) newView(trees boltfile.Trees) (*view, error) {
	v := &view{
		journal: j,
		records: trees.Tree(recordsBucket),
		threads: trees.Tree(threadsBucket),
		index:   trees.Tree(indexBucket),
		content: trees.Tree(contentBucket),
	}
	if v.records == nil || v.threads == nil || v.index == nil || v.content == nil {
		return nil, &DamageError{Cause: "one of its buckets is missing"}
	}
	v.rows, v.record = v.storedRow, v.indexed
	return v, nil
}

func (v *view) part(seq uint64, part byte) []byte { return v.records.Get(partKey(seq, part)) }

func (v *view) header(seq uint64) (header, error) { return openHeader(seq, v.part(seq, headerPart)) }

// indexed returns a record that the index names.
func (v *view) indexed(seq uint64) (Record, error) {
	h, err := v.header(seq)
	if err != nil {
		return Record{}, err
	}
	if r, ok := v.journal.cache.find(h.hash); ok {
		return r, nil
	}
	r, size, err := v.open(h)
	if err == nil {
		v.journal.cache.keep(r, size)
	}
	return r, err
}

// payload returns h's payload, or nil if it was pruned.
func (v *view) payload(h header) ([]byte, error) {
	sealed := v.part(h.Seq, payloadPart)
	if sealed == nil && v.isPruned(h) {
		return nil, nil
	}
	return h.unseal(v.journal.key, sealed)
}

// open returns h's record, and the size of its payload.
func (v *view) open(h header) (Record, int, error) {
	payload, err := v.payload(h)
	if err != nil || payload == nil {
		return h.record(Withheld{WhyPruned}), 0, err
	}
	r, _, err := h.open(payload)
	return r, len(payload), err
}

// lastSeq returns the number of the last record, or 0.
func (v *view) lastSeq() uint64 {
	head, _ := v.claimedHead()
	return head.seq
}

// hashOf returns a record's hash, or zero for record 0.
func (v *view) hashOf(seq uint64) (Digest, error) {
	if seq == 0 {
		return Digest{}, nil
	}
	return headerHash(seq, v.part(seq, headerPart))
}

// ascending yields the numbers that follow prefix in b's keys, from after+1.
func ascending(b boltfile.Tree, prefix string, after uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for k := range b.From([]byte(key(prefix, after))) {
			if n := lastNumber(k); !bytes.HasPrefix(k, []byte(prefix)) || n > after && !yield(n) {
				return
			}
		}
	}
}

// descending yields the numbers that follow prefix in b's keys, greatest first.
func descending(b boltfile.Tree, prefix string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for k := range b.Below([]byte(key(prefix, math.MaxUint64, 0))) {
			if !bytes.HasPrefix(k, []byte(prefix)) || !yield(lastNumber(k)) {
				return
			}
		}
	}
}

func greatest(b boltfile.Tree, prefix string) uint64 {
	for n := range descending(b, prefix) {
		return n
	}
	return 0
}
