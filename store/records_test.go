package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
)

// listing reads as `log` does, up to the first error.
func listing(t *testing.T, path string, q RecordQuery) (all []Record, err error) {
	j := readOnly(t, path)
	for {
		page, err := j.Records(t.Context(), q)
		if len(page) == 0 {
			return all, err
		}
		all, q.After = append(all, page...), page[len(page)-1].Seq
	}
}

func TestAListingMeetsEveryForgery(t *testing.T) {
	sound := readOnly(t, freshSample(t).unpack(t))
	last, one := must(sound.Last(t.Context())), allRecords(t, sound, RecordQuery{Task: 1})
	pruned := allRecords(t, sound, RecordQuery{Task: 3})
	actor := func(through uint64) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error { return forge(tx, 10, through, func(h *header) { h.Actor = "operator:eve" }) }
	}
	unlist := func(records []Record) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error {
			for _, r := range records {
				take(bucket(tx, threadsBucket), threadKey(1, r.Seq))
			}
			return nil
		}
	}
	asIfPruned := func(list func(*bbolt.Tx) error) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error {
			take(bucket(tx, recordsBucket), partKey(4, payloadPart))
			return list(tx)
		}
	}
	endingIn := func(seq uint64) func(*bbolt.Tx) error {
		return func(tx *bbolt.Tx) error { return bucket(tx, threadsBucket).Put(threadKey(1, seq), []byte{}) }
	}
	for name, c := range map[string]struct {
		edit  func(*bbolt.Tx) error
		tasks []TaskID
		seq   uint64
		cause string
	}{
		"another actor":         {actor(10), []TaskID{0, 1}, 10, "chain breaks"},
		"a chain mended":        {actor(last), []TaskID{0, 1}, 1, "not those that were signed"},
		"a record not listed":   {unlist(one[20:21]), []TaskID{1}, one[21].Seq, "does not follow"},
		"a task not listed":     {unlist(one), []TaskID{1}, one[len(one)-3].Seq, "not listed"},
		"another task's prune":  {asIfPruned(endingIn(pruned[len(pruned)-1].Seq)), []TaskID{0, 1}, 4, "was not pruned"},
		"a prune past the head": {asIfPruned(endingIn(last + 1)), []TaskID{0, 1}, 4, "was not pruned"},
		"a prune of no list":    {asIfPruned(unlist(one)), []TaskID{0}, 4, "was not pruned"},
	} {
		t.Run(name, func(t *testing.T) {
			path := edited(t, c.edit)
			for _, task := range c.tasks {
				_, err := listing(t, path, RecordQuery{Task: task})
				wantDamage(t, err, c.seq, c.cause)
			}
			if c.cause == "was not pruned" {
				_, err := verifyAt(keyless(t, path))
				wantDamage(t, err, c.seq, c.cause)
			}
		})
	}
	before, _ := listing(t, edited(t, actor(10)), RecordQuery{})
	equal(t, len(before), 9)
}

func TestATasksLastRecordsCannotBeHidden(t *testing.T) {
	j := openIn(t, t.TempDir())
	filler, p := slices.Repeat([]Event{Notice{}}, stride), commandOf(1, 1)
	check(t, errors.Join(j.Append(1, ByTask, named(""), p), j.Append(0, BySupervisor, filler...)))
	check(t, errors.Join(j.Append(1, Operator("ada"), decision(p, Approved)), j.Append(0, BySupervisor, filler...)))
	check(t, j.db.Update(func(tx *bbolt.Tx) error { return bucket(tx, threadsBucket).Delete(threadKey(1, stride+3)) }))
	_, err := j.Audit(t.Context(), AuditQuery{Task: 1})
	wantDamage(t, err, stride+3, "not listed")
}

// withRequest returns a journal whose second record proposes a request in just these bytes.
func withRequest(t *testing.T, request string, digest Digest) *Journal {
	j := openIn(t, t.TempDir())
	check(t, j.Append(1, ByTask, named("")))
	p := commandOf(1, 1)
	p.Digest, p.Blocking = digest, false
	payload := envelope{}.wrap([]byte(`{"proposal":"p1","digest":"` + digest.String() + `","request":` + request + `}`))
	sealed := j.key.Payloads.Seal(nil, payload, nil)
	check(t, j.submit(&call{task: 1, actor: ByTask, entries: []entry{{p, nil, sealed, Sum(payload), Sum(sealed)}}}))
	return j
}

func TestAProposalsDigestIsThatOfItsStoredBytes(t *testing.T) {
	sum := func(request string) Digest { return Sum([]byte("t1\n" + request)) }
	for _, request := range []string{
		`{"kind":"command","command":{"args":["ls"]},"a_later_field":1}`,
		`{"kind":"command","command":{"action":{"name":"\ufffd"}}}`, // as a string that is not UTF-8 is written
	} {
		j := withRequest(t, request, sum(request))
		must(importOf(t, exportOf(t, j, 1)).Verify(t.Context()))
		must(j.Verify(t.Context()))
	}

	const later = `{"kind":"teleport","teleport":{}}`
	if _, err := withRequest(t, later, sum(later)).Verify(t.Context()); !errors.Is(err, errNewer) {
		t.Errorf("a later kind: %v", err)
	}

	j := withRequest(t, `{"kind":"command","command":{}}`, sum("another"))
	_, err := j.Verify(t.Context())
	wantDamage(t, err, 2, "not that of its request")
	_, err = importOf(t, exportOf(t, j, 1)).Verify(t.Context())
	wantDamage(t, err, 2, "not that of its request")

	retitled := changeOf(1, 2)
	retitled.Request.Title = "other"
	for _, p := range []Proposed{retitled, changeOf(2, 2)} {
		equal(t, errors.Is(j.Append(1, ByTask, p), ErrRefused), true)
	}
}

func TestANameThatIsNotUTF8LeavesTheJournalSound(t *testing.T) {
	j := openIn(t, t.TempDir())
	check(t, j.Append(1, ByTask, named("caf\xe9"), changeOf(1, 1), CheckResult{Proposal: 1, Name: "\xff"}, Pinned{Server: "\xff"}))
	must(j.Verify(t.Context()))
}

func TestAPruneSweepsNothingFromADamagedJournal(t *testing.T) {
	j := openIn(t, t.TempDir())
	d := put(t, j, noise(insideLimit+1))
	check(t, j.Append(1, ByTask, named(""), Called{Input: d}))
	file, name := fileOf(t, j, d), j.nameOf(d)
	check(t, j.db.Update(func(tx *bbolt.Tx) error { return bucket(tx, contentBucket).Delete(name[:]) }))
	_, err := j.Prune(t.Context(), BySupervisor, everything(), nil)
	wantDamage(t, err, 2, "is missing")
	must(os.Stat(file))
}

func TestAJournalThatWasMovedAsideKeepsItsKeyAndContent(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	check(t, errors.Join(j.Append(1, ByTask, named(""), Called{Input: put(t, j, noise(insideLimit+1))}), j.Close()))
	old := filepath.Join(dir, "old.db")
	check(t, os.Rename(filepath.Join(dir, FileName), old))
	report := must(verifyAt(old))
	equal(t, report.Contents == 1 && report.Unchecked == 0 && !report.Locked, true)
}
