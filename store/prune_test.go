package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func everything() Pruning { return Pruning{Before: time.Now().Add(time.Hour)} }

func pruneOnly(t *testing.T, j *Journal, ids ...TaskID) {
	t.Helper()
	report, err := j.Prune(t.Context(), Operator("ada"), everything(), func(task Task, _ uint64) Text {
		if slices.Contains(ids, task.ID) {
			return ""
		}
		return "the test wants it"
	})
	check(t, err)
	equal(t, report.Pruned, ids)
}

func noise(size int) []byte {
	data := make([]byte, size)
	must(rand.Read(data))
	return data
}

// endedTask records a task that names some content, and has output of its own.
func endedTask(t *testing.T, j *Journal, contents ...[]byte) TaskID {
	t.Helper()
	id, events := j.NewTask(), []Event{named(""), outputOf(50 << 10)}
	for _, data := range contents {
		events = append(events, Called{Input: put(t, j, data)})
	}
	check(t, j.Append(id, BySupervisor, append(events, Ended{State: Done})...))
	return id
}

func TestPruneGivesSpaceBackAndStillVerifies(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	j := openIn(t, dir)
	small, large, shared, sharedLarge := noise(200<<10), noise(1<<20), noise(10), noise(insideLimit+1)
	gone, kept := endedTask(t, j, small, large, shared, sharedLarge), endedTask(t, j, shared, sharedLarge)
	p := changeOf(gone, j.NewProposal())
	check(t, j.Append(gone, BySupervisor, p, decision(p, Denied), Trusted{"/p", put(t, j, []byte("policy"))}))
	check(t, errors.Join(j.PutTaskFile(gone, "state", strings.NewReader("x")), j.PutTaskFile(kept, "state", strings.NewReader("y"))))
	awaiting := put(t, j, small[1:])
	check(t, j.Append(0, BySupervisor, Notice{}))
	before, file, size := must(j.Verify(ctx)), sizeOf(j.db.Path()), j.Size()
	var told []Task
	j.Observe(func(d Delta) { told = append(told, d.Tasks...) })

	pruneOnly(t, j, gone)
	if sizeOf(j.db.Path()) > file-250<<10 || j.Size() > size-1250<<10 {
		t.Errorf("the database went from %d to %d bytes, and all from %d to %d", file, sizeOf(j.db.Path()), size, j.Size())
	}
	equal(t, len(told) == 1 && told[0].ID == gone && told[0].Removed, true)
	check(t, j.Append(kept, BySupervisor, Called{Input: awaiting}))
	check(t, j.Close())

	j = openIn(t, dir)
	after := must(j.Audit(ctx, AuditQuery{Head: before.Head}))
	equal(t, []uint64{after.Records, after.Pruned}, []uint64{before.Records + 2, 9})
	for _, data := range [][]byte{shared, sharedLarge, small[1:], []byte("policy")} {
		equal(t, bytes.Equal(must(ReadContent(ctx, j, Sum(data))), data), true)
	}
	equal(t, must(j.Trusted(ctx, "/p")), Sum([]byte("policy")))
	check(t, must(j.TaskFile(kept, "state")).Close())
	_, errSmall := j.Content(ctx, Sum(small))
	_, errLarge := j.Content(ctx, Sum(large))
	_, errFile := j.TaskFile(gone, "state")
	_, errTask := j.Task(ctx, gone.String())
	_, errProposal := j.Proposal(ctx, p.Proposal)
	for i, err := range []error{errSmall, errLarge, errFile, errTask, errProposal} {
		equal(t, []bool{errors.Is(err, ErrNotFound), errors.Is(err, ErrPruned)}, []bool{true, i > 2})
	}
	equal(t, j.NewProposal(), p.Proposal+1)
	for _, e := range []Event{named(""), Notice{}, Pinned{}, Trusted{}, Pruned{}, Withheld{}} {
		equal(t, errors.Is(j.Append(gone, BySupervisor, e), ErrRefused), true)
	}

	var sent []Record
	var replayed State
	records := allRecords(t, j, RecordQuery{Task: gone})
	check(t, json.Unmarshal(must(json.Marshal(records)), &sent))
	equal(t, sent, records)
	equal(t, records[0].Event, Event(Withheld{WhyPruned}))
	equal(t, records[len(records)-1].Actor, Operator("ada"))
	for _, r := range records {
		check(t, replayed.Apply(r))
	}

	pruneOnly(t, j, kept)
	equal(t, must(j.Verify(ctx)).Contents, 1)
	check(t, j.Close())
	equal(t, must(verifyAt(keyless(t, j.db.Path()))).Locked, true)
	equal(t, len(must(os.ReadDir(string(j.beside)))), 0)
}

func TestPruneKeepsWhatIsNeeded(t *testing.T) {
	j := openIn(t, t.TempDir())
	granted := func(task TaskID, g Grant) []Event {
		r := Request{Kind: KindExec, Risks: Risks{}, Exec: &Exec{}}
		id := ProposalID(task)
		return []Event{
			Proposed{Proposal: id, Digest: r.Sum(task), Request: r},
			Decision{Proposal: id, State: Approved, Digest: r.Sum(task), Grant: &g}, Outcome{Proposal: id},
		}
	}
	check(t, j.Append(1, BySupervisor, named("")))
	for i, events := range [][]Event{
		{changeOf(2, 2)},
		{changeOf(3, 3), decision(changeOf(3, 3), Approved)},
		granted(4, Grant{Scope: ScopeProject}),
		granted(5, Grant{Scope: ScopeProject, Expires: time.Unix(1, 0)}),
		granted(6, Grant{Scope: ScopeTask}),
		append(granted(7, Grant{Scope: ScopeProject}), Revoked{7}),
	} {
		check(t, j.Append(TaskID(i+2), BySupervisor, slices.Concat([]Event{named("")}, events, []Event{Ended{State: Done}})...))
	}
	report := must(j.Prune(t.Context(), BySupervisor, everything(), nil))
	equal(t, report.Pruned, []TaskID{5, 6, 7})
	equal(t, report.Kept, []KeptTask{{1, "it is running"}, {2, "p2 is pending"}, {3, "p3 is being carried out"}, {4, "the grant of p4 stands"}})
	equal(t, len(must(j.Proposals(t.Context(), ProposalQuery{Granted: true}))), 1)
	equal(t, len(must(j.Unfinished(t.Context()))), 1)
	must(j.Verify(t.Context()))
}

func TestPruneKeepsTheAncestorsOfWhatIsNeeded(t *testing.T) {
	j := openIn(t, t.TempDir())
	for i, parent := range []TaskID{0, 1, 2, 1} {
		check(t, j.Append(TaskID(i+1), BySupervisor, Created{Setup{Parent: parent}}, Ended{State: Done}))
	}
	check(t, j.Append(3, ByTask, changeOf(3, 1)))
	report := must(j.Prune(t.Context(), BySupervisor, everything(), nil))
	equal(t, report.Pruned, []TaskID{4})
	equal(t, report.Kept, []KeptTask{{1, "its child t2 is kept"}, {2, "its child t3 is kept"}, {3, "p1 is pending"}})
}

func TestPruneByAgeAndBySize(t *testing.T) {
	j, ctx := openIn(t, t.TempDir()), t.Context()
	first := endedTask(t, j)
	then := time.Now()
	for range 5 {
		endedTask(t, j, noise(1<<20))
	}
	check(t, j.Append(first, BySupervisor, Released{}, Removed{})) // which makes it no younger
	equal(t, must(j.Prune(ctx, BySupervisor, Pruning{Before: then}, nil)).Pruned, []TaskID{first})

	equal(t, must(j.Prune(ctx, BySupervisor, Pruning{Size: 6 << 20}, nil)).Pruned, []TaskID{})
	size := j.Size()
	dry := must(j.Prune(ctx, BySupervisor, Pruning{Size: 3 << 20, DryRun: true}, nil))
	equal(t, j.Size(), size)
	done := must(j.Prune(ctx, BySupervisor, Pruning{Size: 3 << 20}, nil))
	equal(t, [][]TaskID{dry.Pruned, done.Pruned}, [][]TaskID{{2, 3, 4}, {2, 3, 4}})
	if off := done.SizeAfter - dry.SizeAfter; done.SizeAfter != j.Size() || max(off, -off) > done.SizeAfter/10 {
		t.Errorf("the estimate was %d, and the size is %d", dry.SizeAfter, done.SizeAfter)
	}
}

func TestPruneRunsBesideWritersAndReaders(t *testing.T) {
	j, ctx := openIn(t, t.TempDir()), t.Context()
	var work sync.WaitGroup
	const writers, each = 3, 40
	for range writers {
		work.Go(func() {
			id := j.NewTask()
			err := j.Append(id, BySupervisor, named(""))
			for n := 0; n < each && err == nil; n++ {
				var d Digest
				if d, _, err = j.Put(bytes.NewReader(noise(1 + n%20/19*insideLimit + n))); err == nil {
					err = j.Append(id, ByTask, Called{Input: d}, outputOf(1), outputOf(1))
				}
				if err == nil {
					_, err = ReadContent(ctx, j, d)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	for range 4 {
		id := endedTask(t, j)
		pruneOnly(t, j, id)
	}
	work.Wait()
	equal(t, must(j.Verify(ctx)).Records, writers*(1+3*each)+4*4)
}

func TestNoRecordLacksContentThatAPruneTook(t *testing.T) {
	j := openIn(t, t.TempDir())
	check(t, j.Append(j.NewTask(), BySupervisor, named("")))
	ours := put(t, j, []byte("both put this"))
	pruneOnly(t, j, endedTask(t, j, []byte("both put this"), []byte("a script")))
	if err := j.Append(1, ByTask, Called{Input: ours}); err == nil || !strings.Contains(err.Error(), "try again") {
		t.Errorf("with its content gone: %v", err)
	}
	check(t, j.Append(1, ByTask, Called{Input: put(t, j, []byte("both put this"))}))
	check(t, j.Append(1, ByTask, Answered{Output: Sum([]byte("a script"))})) // a digest that nobody put
	equal(t, must(j.Verify(t.Context())).Contents, 1)
}

func TestAPruneThatFailsChangesNothing(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	id := endedTask(t, j, noise(insideLimit+1))
	_, err := j.Prune(t.Context(), BySupervisor, everything(), func(Task, uint64) Text {
		check(t, j.Append(id, BySupervisor, Started{})) // it resumes after it was chosen
		return ""
	})
	if err == nil || !strings.Contains(err.Error(), "t1 was in use meanwhile") {
		t.Fatal(err)
	}
	equal(t, must(j.Verify(t.Context())).Pruned, 0)
	equal(t, must(filepath.Glob(filepath.Join(dir, "*.next"))), nil)

	check(t, j.Append(id, BySupervisor, Ended{State: Done}))
	check(t, os.RemoveAll(string(j.beside)))
	_, err = j.Prune(t.Context(), BySupervisor, everything(), nil)
	wantDamage(t, err, 3, missing)
}

// A crash leaves the old database with a part of the new beside it, or the new
// one with the old one's files.
func TestAPruneThatWasCutShortIsMended(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	data := noise(insideLimit + 1)
	id := endedTask(t, j, data)
	file := fileOf(t, j, Sum(data))
	check(t, errors.Join(j.Close(), os.WriteFile(j.nextPath(), []byte("half"), 0o600)))

	j = openIn(t, dir)
	equal(t, sizeOf(j.nextPath()), 0)
	pruneOnly(t, j, id)
	check(t, os.WriteFile(file, data, 0o600))
	must(j.Verify(t.Context()))
	must(j.Prune(t.Context(), BySupervisor, everything(), nil))
	equal(t, sizeOf(file), 0)
}
