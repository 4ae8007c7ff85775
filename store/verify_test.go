package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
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
	_, path := folderWith(t, sample())
	db := must(bbolt.Open(path, 0, &bbolt.Options{NoSync: true}))
	check(t, errors.Join(db.Update(edit), db.Close()))
	return path
}

func verifyAt(path string) (Report, error) {
	j, err := OpenReadOnly(path)
	if err != nil {
		return Report{}, err
	}
	defer j.Close()
	return j.Verify(context.Background())
}

func flipped(data []byte, bit int) []byte {
	data = bytes.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

// TestAnyAlteredValueIsCaught flips a bit of, and then deletes, each value.
func TestAnyAlteredValueIsCaught(t *testing.T) {
	type place struct{ bucket, key string }
	var places []place
	edited(t, func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
			return b.ForEach(func(k, _ []byte) error {
				places = append(places, place{string(name), string(k)})
				return nil
			})
		})
	})
	for n, at := range places {
		for _, remove := range []bool{false, true} {
			path := edited(t, func(tx *bbolt.Tx) error {
				b := tx.Bucket([]byte(at.bucket))
				value, err := boltfile.Take(b, []byte(at.key))
				if err != nil || remove || len(value) == 0 {
					return err
				}
				return boltfile.Put(b, []byte(at.key), flipped(value, rapid.IntRange(0, 8*len(value)-1).Example(n)))
			})
			_, err := verifyAt(path)
			damage, ok := errors.AsType[*DamageError](err)
			if !ok || at.bucket == recordsBucket && damage.Seq != lastNumber([]byte(at.key[:8])) {
				t.Errorf("%s %q, removed %t: %v", at.bucket, at.key, remove, err)
			}
		}
	}
}

// rewrite alters a header as a forger would, with a new hash.
func rewrite(tx *bbolt.Tx, seq uint64, change func(*header)) error {
	records := tx.Bucket([]byte(recordsBucket))
	h := must(openHeader(seq, records.Get(partKey(seq, headerPart))))
	change(&h)
	return records.Put(partKey(seq, headerPart), h.seal())
}

func TestVerifyNamesTheForgery(t *testing.T) {
	records := func(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket([]byte(recordsBucket)) }
	index := func(k string, seq uint64, body string) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte(indexBucket)).Put([]byte(k), sealRow(k, seq, []byte(body)))
		}
	}
	for name, c := range map[string]struct {
		edit  func(*bbolt.Tx) error
		seq   uint64
		cause string
	}{
		"another actor": {func(tx *bbolt.Tx) error {
			return rewrite(tx, 10, func(h *header) { h.Actor = "operator:eve" })
		}, 10, "chain breaks"},
		"another task's chain": {func(tx *bbolt.Tx) error {
			return rewrite(tx, lastSeq, func(h *header) { h.TaskPrev = Digest{} })
		}, lastSeq, "of its task"},
		"a move": {func(tx *bbolt.Tx) error {
			return records(tx).Put(partKey(4, headerPart), bytes.Clone(records(tx).Get(partKey(5, headerPart))))
		}, 4, "another record"},
		"a cut tail": {func(tx *bbolt.Tx) error {
			return errors.Join(records(tx).Delete(partKey(lastSeq, headerPart)), records(tx).Delete(partKey(lastSeq, payloadPart)))
		}, lastSeq, "missing"},
		"a stray part": {func(tx *bbolt.Tx) error { return records(tx).Put(partKey(9, 'x'), []byte("x")) }, 0, "not in the chain"},
		"stray content": {func(tx *bbolt.Tx) error {
			d := Sum(nil)
			return tx.Bucket([]byte(contentBucket)).Put(d[:], []byte{formPlain})
		}, 0, "no record lists"},
		"trust that was never given": {index(digestKey(trustRows, Sum([]byte("/q"))), lastSeq, fmt.Sprint(lastSeq)), 0, "index"},
		"a task brought back":        {index(key(keptTasks, 1), 1, ""), 0, "index"},
		"an approval in the index":   {index(key(proposalRows, 3), 7, `{"task":"t2","state":"approved","proposed":7}`), 0, "index"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := verifyAt(edited(t, c.edit))
			wantDamage(t, err, c.seq, c.cause)
		})
	}
}

func TestRecordsBeforeTheDamageCanBeRead(t *testing.T) {
	j := must(OpenReadOnly(edited(t, func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte(recordsBucket)).Put(partKey(5, payloadPart), salted([]byte(`{"paused":true}`)))
	})))
	defer j.Close()
	equal(t, len(must(j.Records(t.Context(), RecordQuery{}))), 4)
	_, err := j.Records(t.Context(), RecordQuery{After: 4})
	wantDamage(t, err, 5, "payload")
}

func TestANewerJournalIsRefusedUnchanged(t *testing.T) {
	path := edited(t, func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), sealRow(formatKey, 0, []byte("2")))
	})
	before := must(os.ReadFile(path))
	if _, err := Open(filepath.Dir(path)); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format: %v", err)
	}
	equal(t, Sum(must(os.ReadFile(path))), Sum(before))

	_, err := verifyAt(edited(t, func(tx *bbolt.Tx) error { return rewrite(tx, lastSeq, func(h *header) { h.Type = "future" }) }))
	if !errors.Is(err, ErrNewer) {
		t.Errorf("a newer type of record: %v", err)
	}
}

func TestABadFileIsDamageAndIsKept(t *testing.T) {
	whole := sample()
	other := filepath.Join(t.TempDir(), "other.db")
	check(t, must(bbolt.Open(other, 0o600, nil)).Close())
	// One branch page, whose first child is itself.
	var root uint64
	looped := must(os.ReadFile(edited(t, func(tx *bbolt.Tx) error {
		root = uint64(tx.Bucket([]byte(recordsBucket)).Root())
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
			dir, path := folderWith(t, c.data)
			_, err := Open(dir)
			wantDamage(t, err, 0, c.cause)
			_, err = OpenReadOnly(path)
			wantDamage(t, err, 0, c.cause)
			equal(t, Sum(must(os.ReadFile(path))), Sum(c.data))
		})
	}
}

func TestAFIFOIsNotAJournal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(path, 0o600))
	_, err := OpenReadOnly(path)
	wantDamage(t, err, 0, "not a journal")
}

func TestAFileCutWhileOpenIsDamage(t *testing.T) {
	_, path := folderWith(t, sample())
	j := must(OpenReadOnly(path))
	defer j.Close()
	check(t, os.Truncate(path, 8192))
	_, err := j.Tasks(t.Context())
	wantDamage(t, err, 0, "cannot be read")
}

type reading struct {
	records   []Record
	tasks     []Task
	proposals []Proposal
	report    Report
}

func readAll(path string) (r reading, err error) {
	j, err := OpenReadOnly(path)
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
	whole := sample()
	_, path := folderWith(t, whole)
	want := must(readAll(path))
	rapid.Check(t, func(t *rapid.T) {
		for range 6 {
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
