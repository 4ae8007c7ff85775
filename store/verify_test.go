package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"agentgate/store/internal/boltfile"
)

// edited returns the path of a copy of the sample that edit has altered.
func edited(t *testing.T, edit func(*bbolt.Tx) error) string {
	t.Helper()
	path := freshSample(t).unpack(t)
	db := must(bbolt.Open(path, 0, &bbolt.Options{NoSync: true, NoGrowSync: true}))
	check(t, errors.Join(db.Update(edit), db.Close()))
	return path
}

func keyless(t *testing.T, path string) string {
	t.Helper()
	check(t, os.Remove(keyFile(path)))
	return path
}

func flipped(data []byte, bit int) []byte {
	data = bytes.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

func bucket(tx *bbolt.Tx, name string) boltfile.Bucket {
	return boltfile.Bucket{Bucket: tx.Bucket([]byte(name))}
}

// take returns a value, and frees its key.
func take(b boltfile.Bucket, key []byte) []byte {
	value := bytes.Clone(b.Get(key))
	if b.Delete(key) != nil {
		must(0, b.DeleteBucket(key))
	}
	return value
}

// TestAnyAlteredValueIsCaught flips a seeded bit of, and deletes, each value, with
// the key and without. Of the pruned task's many headers it takes a few.
func TestAnyAlteredValueIsCaught(t *testing.T) {
	type place struct{ bucket, key string }
	var places []place
	random := rand.New(rand.NewPCG(1, 8))
	edited(t, func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
			return b.ForEach(func(k, v []byte) error {
				if alike := string(name) == threadsBucket || taskOf(v) == 3 && bytes.Contains(v, []byte("output")); !alike || random.IntN(30) == 0 {
					places = append(places, place{string(name), string(k)})
				}
				return nil
			})
		})
	})
	for n, at := range places {
		for _, remove := range []bool{false, true} {
			path := edited(t, func(tx *bbolt.Tx) error {
				b := bucket(tx, at.bucket)
				if value := take(b, []byte(at.key)); !remove && len(value) > 0 {
					return b.Add([]byte(at.key), flipped(value, random.IntN(8*len(value))))
				}
				return nil
			})
			// A row that is gone shows only against the records, which takes the key.
			if (n%2 == 0) == remove && (at.bucket != indexBucket || !remove) {
				keyless(t, path)
			}
			_, err := verifyAt(path)
			damage, ok := errors.AsType[*DamageError](err)
			if ok && at.bucket == recordsBucket && len(at.key) == 9 && at.key[8] != checkpointPart {
				ok = damage.Seq == lastNumber([]byte(at.key[:8]))
			}
			if !ok {
				t.Errorf("%s %q, removed %t: %v", at.bucket, at.key, remove, err)
			}
		}
	}
}

// forge alters a header as someone without the key would, and mends the chain
// as far as the record last.
func forge(tx *bbolt.Tx, seq, last uint64, change func(*header)) error {
	records, renamed := bucket(tx, recordsBucket), map[Digest]Digest{}
	for n := seq; n <= last; n++ {
		h := must(openHeader(n, records.Get(partKey(n, headerPart))))
		old := h.hash
		for _, link := range []*Digest{&h.Prev, &h.TaskPrev} {
			if to, ok := renamed[*link]; ok {
				*link = to
			}
		}
		if n == seq {
			change(&h)
		}
		if err := records.Put(partKey(n, headerPart), h.encode()); err != nil {
			return err
		}
		renamed[old] = h.hash
	}
	return nil
}

func TestVerifyNamesTheForgery(t *testing.T) {
	sound := readOnly(t, freshSample(t).unpack(t))
	report := must(sound.Verify(t.Context()))
	last := report.Records
	records := func(tx *bbolt.Tx) boltfile.Bucket { return bucket(tx, recordsBucket) }
	actor := func(seq, through uint64) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error { return forge(tx, seq, through, func(h *header) { h.Actor = "operator:eve" }) }
	}
	cutTo := func(tx *bbolt.Tx, seq uint64) {
		for n := seq + 1; n <= last; n++ {
			for _, part := range []byte{headerPart, payloadPart, listPart} {
				take(records(tx), partKey(n, part))
			}
		}
	}
	row := func(k string, seq uint64, body string) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error {
			return (&batch{view: &view{journal: sound}, toIndex: bucket(tx, indexBucket)}).putRow(k, newRow(seq, []byte(body)))
		}
	}
	for name, c := range map[string]struct {
		edit  func(*bbolt.Tx) error
		seq   uint64
		cause string
	}{
		"another actor":                {actor(10, 10), 10, "chain breaks"},
		"a chain mended":               {actor(10, last), 1, "to 256 are not those that were signed"},
		"a chain mended past its mark": {actor(stride+2, last), stride + 1, "not those that were signed"},
		"another task's chain": {func(tx *bbolt.Tx) error {
			return forge(tx, last, last, func(h *header) { h.TaskPrev = Digest{} })
		}, last, "of its task"},
		"a move": {func(tx *bbolt.Tx) error {
			return records(tx).Put(partKey(4, headerPart), bytes.Clone(records(tx).Get(partKey(5, headerPart))))
		}, 4, "another record"},
		"a cut tail": {func(tx *bbolt.Tx) error { cutTo(tx, last-1); return nil }, last, "missing"},
		"a tail cut back to a checkpoint": {func(tx *bbolt.Tx) error {
			cutTo(tx, stride)
			at := records(tx).Get(partKey(stride, headerPart))[:32]
			return records(tx).Put([]byte(headKey), slices.Concat([]byte(key("", stride)), at, records(tx).Get(partKey(stride, checkpointPart))))
		}, 0, "head is not signed"},
		"an added record": {func(tx *bbolt.Tx) error {
			return records(tx).Put(partKey(last+1, headerPart), (&header{Seq: last + 1, Type: "notice", Prev: report.Head}).encode())
		}, last + 1, "added"},
		"a payload taken as if by a prune": {func(tx *bbolt.Tx) error {
			take(records(tx), partKey(4, payloadPart))
			return nil
		}, 4, "was not pruned"},
		"a stray part":               {func(tx *bbolt.Tx) error { return records(tx).Put(partKey(9, 'x'), []byte("x")) }, 0, "not in the chain"},
		"a stray thread":             {func(tx *bbolt.Tx) error { return bucket(tx, threadsBucket).Put(threadKey(2, 1), []byte{}) }, 0, "whose it is not"},
		"trust that was never given": {row(digestKey(trustRows, Sum([]byte("/q"))), last, fmt.Sprint(last)), 0, "index"},
		"a task brought back":        {row(key(keptTasks, 1), 1, ""), 0, "index"},
		"an approval in the index":   {row(key(proposalRows, 3), 7, `{"task":"t2","state":"approved","proposed":7}`), 0, "index"},
	} {
		t.Run(name, func(t *testing.T) {
			path := edited(t, c.edit)
			_, err := verifyAt(path)
			wantDamage(t, err, c.seq, c.cause)
			if c.cause != "index" {
				_, err = verifyAt(keyless(t, path))
				wantDamage(t, err, c.seq, c.cause)
			}
		})
	}

	t.Run("a writer signs no forged tail", func(t *testing.T) {
		_, err := Open(filepath.Dir(edited(t, actor(last, last))))
		wantDamage(t, err, stride+1, "not those that were signed")
	})
	t.Run("one task leads to a signature", func(t *testing.T) {
		_, err := readOnly(t, edited(t, actor(10, last))).Audit(t.Context(), AuditQuery{Task: 1})
		wantDamage(t, err, 1, "not those that were signed")
	})
}

func TestAKeptHeadCatchesAnOlderCopy(t *testing.T) {
	older := freshSample(t).unpack(t)
	j := openIn(t, filepath.Dir(freshSample(t).unpack(t)))
	check(t, j.Append(0, BySupervisor, Notice{}))
	check(t, j.Close())
	newer := readOnly(t, j.db.Path())
	must(newer.Audit(t.Context(), AuditQuery{Head: must(verifyAt(older)).Head}))
	_, err := readOnly(t, older).Audit(t.Context(), AuditQuery{Head: must(newer.Verify(t.Context())).Head})
	wantDamage(t, err, 0, "tail was cut")
}

func TestRecordsBeforeTheDamageCanBeRead(t *testing.T) {
	j := readOnly(t, edited(t, func(tx *bbolt.Tx) error {
		records := bucket(tx, recordsBucket)
		return records.Put(partKey(5, payloadPart), bytes.Clone(records.Get(partKey(4, payloadPart))))
	}))
	equal(t, len(must(j.Records(t.Context(), RecordQuery{}))), 4)
	_, err := j.Records(t.Context(), RecordQuery{After: 4})
	wantDamage(t, err, 5, "payload")
	equal(t, must(j.Audit(t.Context(), AuditQuery{Task: 2})).Records, 4)
}

func TestANewerJournalIsRefusedUnchanged(t *testing.T) {
	path := edited(t, func(tx *bbolt.Tx) error {
		return bucket(tx, metaBucket).Put([]byte(formatKey), withChecksum([]byte(formatKey), []byte("2")))
	})
	before := must(os.ReadFile(path))
	if _, err := Open(filepath.Dir(path)); !errors.Is(err, errNewer) {
		t.Errorf("a newer format: %v", err)
	}
	equal(t, Sum(must(os.ReadFile(path))), Sum(before))

	j := openIn(t, t.TempDir())
	c := must(j.newCall(0, BySupervisor, Notice{}))
	c.entries[0].event = future{}
	check(t, j.update(j.db, func(b *batch) error { return errors.Join(b.addCall(c, [][]byte{nil}), b.sign()) }))
	if _, err := j.Verify(t.Context()); !errors.Is(err, errNewer) {
		t.Errorf("a newer type of record: %v", err)
	}
}

type future struct{}

func (future) eventType() Type { return "future" }

func TestABadFileIsDamageAndIsKept(t *testing.T) {
	whole := freshSample(t).db
	other := filepath.Join(t.TempDir(), "other.db")
	check(t, must(bbolt.Open(other, 0o600, nil)).Close())
	// One branch page, whose first child is itself.
	var root uint64
	looped := must(os.ReadFile(edited(t, func(tx *bbolt.Tx) error {
		root = uint64(bucket(tx, recordsBucket).Root())
		return nil
	})))
	binary.NativeEndian.PutUint64(looped[root*4096+24:], root)

	for name, c := range map[string]struct {
		data  []byte
		cause string
	}{
		"empty":               {nil, "empty"},
		"text":                {[]byte("hello\n"), "not a journal"},
		"zeros":               {make([]byte, len(whole)), "not a journal"},
		"another database":    {must(os.ReadFile(other)), "not a journal"},
		"cut in the first":    {whole[:50], "cut short"},
		"cut after the first": {whole[:4096], "cut short"},
		"cut in half":         {whole[:len(whole)/2], "cut short"},
		"cut by a byte":       {whole[:len(whole)-1], "cut short"},
		"first meta page":     {flipped(whole, 8*64), "checksum"},
		"second meta page":    {flipped(whole, 8*(4096+64)), "checksum"},
		"zeros past the meta": {slices.Concat(whole[:8192], make([]byte, len(whole))), "malformed"},
		"a loop":              {looped, "used twice"},
	} {
		t.Run(name, func(t *testing.T) {
			path := sample{db: c.data}.unpack(t)
			_, err := Open(filepath.Dir(path))
			wantDamage(t, err, 0, c.cause)
			_, err = verifyAt(path)
			wantDamage(t, err, 0, c.cause)
			equal(t, Sum(must(os.ReadFile(path))), Sum(c.data))
		})
	}
}

func TestAFIFOIsNotAJournal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(path, 0o600))
	equal(t, IsExport(path), false)
	_, err := verifyAt(path)
	wantDamage(t, err, 0, "not a journal")
}

func TestAFileCutWhileOpenIsDamage(t *testing.T) {
	path := freshSample(t).unpack(t)
	j := readOnly(t, path)
	check(t, os.Truncate(path, 8192))
	_, err := j.Tasks(t.Context())
	wantDamage(t, err, 0, "cannot be read")
}

func TestALongReadOfTheFileGivesWayToAWriter(t *testing.T) {
	path := freshSample(t).unpack(t)
	reader := readOnly(t, path)
	stopped := make(chan error)
	go func() {
		var err error
		for err == nil {
			_, err = reader.Verify(t.Context())
		}
		stopped <- err
	}()
	openIn(t, filepath.Dir(path))
	equal(t, <-stopped, ErrBusy)
}

type reading struct {
	records   []Record
	tasks     []Task
	proposals []Proposal
	report    Report
}

func readAll(path string) (r reading, err error) {
	j, err := Keys{}.OpenReadOnly(path)
	if err != nil {
		return r, err
	}
	defer j.Close()
	var errs [4]error
	r.records, errs[0] = j.Records(context.Background(), RecordQuery{})
	r.tasks, errs[1] = j.Tasks(context.Background())
	r.proposals, errs[2] = j.Proposals(context.Background(), ProposalQuery{})
	r.report, errs[3] = j.Verify(context.Background())
	if errs[3] != nil {
		return r, errs[3]
	}
	return r, errors.Join(errs[:]...)
}

// A flip in a free page or in padding alters nothing, and need not be caught.
func TestAFlippedBitIsCaughtOrHarmless(t *testing.T) {
	whole := freshSample(t).db
	path := freshSample(t).unpack(t)
	want := must(readAll(path))
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			// The start of a page is where its structure lies.
			within := rapid.OneOf(rapid.IntRange(0, 8*64), rapid.IntRange(0, 8*4096-1)).Draw(t, "bit")
			page := rapid.IntRange(0, len(whole)/4096-1).Draw(t, "page")
			check(t, os.WriteFile(path, flipped(whole, 8*4096*page+within), 0o600))
			got, err := readAll(path)
			if _, damaged := errors.AsType[*DamageError](err); !damaged {
				check(t, err)
				equal(t, got, want)
			}
		}
	})
}
