package store

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line can override.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// fataler is what *testing.T and *rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t fataler, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

// must is for calls that fail only if the test's machine does.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openIn(t testing.TB, dir string) *Journal {
	t.Helper()
	j, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func named(name string) Created { return Created{Setup{Name: name, Command: Words{"true"}}} }

func changeOf(task TaskID, id ProposalID, files ...File) Proposed {
	r := Request{Kind: KindChange, Title: "edit", Risks: Risks{}, Change: &Change{Files: files}}
	return Proposed{Proposal: id, Digest: r.Sum(task), Request: r}
}

func commandOf(task TaskID, id ProposalID) Proposed {
	r := Request{Kind: KindCommand, Title: "ls", Risks: Risks{}, Command: &Command{Args: Words{"ls"}}}
	return Proposed{Proposal: id, Digest: r.Sum(task), Blocking: true, Request: r}
}

func decision(p Proposed, state ProposalState) Decision {
	return Decision{Proposal: p.Proposal, Digest: p.Digest, State: state}
}

func outputOf(size int) Output {
	return Output{Chunks: []Chunk{{Stream: Stdout, Data: bytes.Repeat([]byte("x"), size)}}}
}

func allRecords(t *testing.T, j *Journal, q RecordQuery) (all []Record) {
	t.Helper()
	for {
		page, err := j.Records(t.Context(), q)
		check(t, err)
		if len(page) == 0 {
			return all
		}
		all, q.After = append(all, page...), page[len(page)-1].Seq
	}
}

func TestJournalSurvivesReopening(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a home")
	j := openIn(t, dir)
	p, policy := changeOf(7, 9), Sum([]byte("policy"))
	check(t, j.Append(7, BySupervisor, named("fix"), p))
	equal(t, j.NewTask(), 8)
	check(t, j.Append(7, Operator("ada"), decision(p, Approved)))
	check(t, j.Append(0, Operator("ada"), Trusted{"/p", Sum(nil)}, Trusted{"/p", policy}))
	check(t, j.Close())

	j = openIn(t, dir)
	equal(t, j.NewTask(), 8)
	equal(t, j.NewProposal(), 10)
	equal(t, must(j.Task(t.Context(), "fix")).ID, 7)
	equal(t, must(j.Proposal(t.Context(), 9)).DecidedBy, "operator:ada")
	equal(t, must(j.Trusted(t.Context(), "/p")), policy)
	equal(t, must(j.Trusted(t.Context(), "/other")), Digest{})
	equal(t, must(j.Unfinished(t.Context()))[0].Event, Event(decision(p, Approved)))
	check(t, j.Append(7, BySupervisor, Outcome{Proposal: 9}))
	equal(t, len(must(j.Unfinished(t.Context()))), 0)
	records := allRecords(t, j, RecordQuery{})
	equal(t, must(j.Verify(t.Context())), Report{Records: 6, Head: records[5].Hash, Key: j.Key(), Size: j.Size()})
}

func TestStateIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	_, _, err := openIn(t, dir).Put(bytes.NewReader(make([]byte, insideLimit+1)))
	check(t, err)
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestOpenReadOnly(t *testing.T) {
	dir := t.TempDir()
	if _, err := (Keys{}).OpenReadOnly(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no journal: %v", err)
	}
	equal(t, len(must(os.ReadDir(dir))), 0)
	writer := openIn(t, dir)
	if _, err := (Keys{}).OpenReadOnly(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("beside a writer: %v", err)
	}
	check(t, writer.Close())

	reader, err := Keys{}.OpenReadOnly(filepath.Join(dir, FileName))
	check(t, err)
	equal(t, must(reader.Verify(t.Context())).Records, 0)
	if reader.Append(0, BySupervisor, Notice{}) == nil {
		t.Error("a reader appended")
	}
	opened := make(chan error)
	go func() {
		j, err := Open(dir)
		if err == nil {
			err = j.Close()
		}
		opened <- err
	}()
	check(t, reader.Close())
	check(t, <-opened)
}

func TestUnknownThingsAreNotFound(t *testing.T) {
	j := openIn(t, t.TempDir())
	check(t, j.Append(1, BySupervisor, named("gone"), Ended{State: Done}, Removed{}))
	equal(t, must(j.Task(t.Context(), "t1")).Removed, true)
	_, errProposal := j.Proposal(t.Context(), 1)
	_, errContent := j.Content(t.Context(), Sum(nil))
	errs := []error{errProposal, errContent}
	for _, name := range []string{"gone", "t2", "", "p1"} {
		_, err := j.Task(t.Context(), name)
		errs = append(errs, err)
	}
	for i, err := range errs {
		if !errors.Is(err, ErrNotFound) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}

func TestCallsShareACommitAndARefusalFailsOnlyItself(t *testing.T) {
	j := openIn(t, t.TempDir())
	p := changeOf(1, 1)
	check(t, j.Append(1, BySupervisor, named(""), p))
	var deltas []Delta
	j.Observe(func(d Delta) { deltas = append(deltas, d) })

	const deciders = 8
	errs := make([]error, deciders+1)
	var calls sync.WaitGroup
	j.turn <- struct{}{} // as if a commit were under way
	for i := range deciders {
		calls.Go(func() { errs[i] = j.Append(1, Operator("ada"), Notice{"deciding"}, decision(p, Denied)) })
	}
	calls.Go(func() { errs[deciders] = j.Append(2, BySupervisor, named("")) })
	for queued := 0; queued < len(errs); {
		j.mu.Lock()
		queued = len(j.queue)
		j.mu.Unlock()
	}
	<-j.turn
	calls.Wait()

	check(t, errs[deciders])
	equal(t, slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, ErrRefused) }), []error{nil, nil})
	equal(t, must(j.Verify(t.Context())).Records, 5)
	equal(t, deltas, []Delta{{must(j.Tasks(t.Context())), must(j.Proposals(t.Context(), ProposalQuery{}))}})
}

func TestVerifyRunsBesideWriters(t *testing.T) {
	j := openIn(t, t.TempDir())
	var work sync.WaitGroup
	for range 4 {
		work.Go(func() {
			for range 10 {
				task := j.NewTask()
				_, _, errPut := j.Put(bytes.NewReader([]byte(task.String())))
				errAppend := j.Append(task, BySupervisor, named(""), changeOf(task, j.NewProposal()))
				_, errVerify := j.Verify(t.Context())
				if err := errors.Join(errPut, errAppend, errVerify); err != nil {
					t.Error(err)
				}
			}
		})
	}
	work.Wait()
	report := must(j.Verify(t.Context()))
	equal(t, [2]int{int(report.Records), report.Contents}, [2]int{80, 40})
}

func TestAStalledReadHoldsUpNoWriter(t *testing.T) {
	j := openIn(t, t.TempDir())
	check(t, j.Append(1, BySupervisor, named("")))
	check(t, j.read(t.Context(), func(v *view) error {
		// If the file had to be mapped again to grow so much, this would never return.
		check(t, j.Append(1, ByTask, outputOf(2<<20)))
		equal(t, v.lastSeq(), 1)
		return nil
	}))
}

func TestRecordsComeInBoundedPages(t *testing.T) {
	j := openIn(t, t.TempDir())
	check(t, j.Append(1, BySupervisor, named("")))
	check(t, j.Append(2, BySupervisor, named("")))
	check(t, j.Append(1, ByTask, slices.Repeat([]Event{outputOf(1)}, pageRecords+1)...))
	check(t, j.Append(1, BySupervisor, Ended{State: Done}))

	equal(t, len(must(j.Records(t.Context(), RecordQuery{}))), pageRecords)
	equal(t, len(allRecords(t, j, RecordQuery{Task: 1})), pageRecords+3)
	equal(t, len(allRecords(t, j, RecordQuery{Task: 2})), 1)
	equal(t, len(allRecords(t, j, RecordQuery{Task: 1, NoOutput: true, After: 1})), 1)
	equal(t, len(allRecords(t, j, RecordQuery{After: 1<<64 - 1})), 0)
}

// written returns how many bytes of pages the call writes.
func written(t *testing.T, j *Journal, task TaskID, e Event) int64 {
	t.Helper()
	before := must(os.ReadFile(j.db.Path()))
	check(t, j.Append(task, BySupervisor, e))
	after := must(os.ReadFile(j.db.Path()))
	size := int64(len(after) - len(before))
	for at := 0; at < len(before); at += 4096 {
		if !bytes.Equal(before[at:at+4096], after[at:at+4096]) {
			size += 4096
		}
	}
	return size
}

func manyFiles(n int) []File {
	files := make([]File, n)
	for i := range files {
		name := "src/" + TaskID(i+1).String()
		files[i] = File{Path: Text(name), Status: Added, After: Entry{Content: Sum([]byte(name)), Mode: 0o644}, Form: FormText}
	}
	return files
}

func TestSmallRecordsDoNotRewriteALargeProposal(t *testing.T) {
	j := openIn(t, t.TempDir())
	p := changeOf(1, 1, manyFiles(1500)...)
	check(t, j.Append(1, BySupervisor, named(""), p))
	for _, e := range []Event{outputOf(10), Awaited{1, true}, decision(p, Denied)} {
		if size := written(t, j, 1, e); size > 8*int64(os.Getpagesize()) {
			t.Errorf("a %s record wrote %d bytes", e.eventType(), size)
		}
	}
	first, again := must(j.Proposal(t.Context(), 1)), must(j.Proposal(t.Context(), 1))
	equal(t, first.Request, p.Request)
	if first.Change != again.Change {
		t.Error("the proposal was parsed twice")
	}
}

func TestAFailedCommitRecordsNothingAndLosesNothing(t *testing.T) {
	j := openIn(t, t.TempDir())
	observed := 0
	j.Observe(func(Delta) { observed++ })
	d := put(t, j, make([]byte, insideLimit))
	limitFile(t, j, 1) // the file can grow no more
	if err := j.Append(1, BySupervisor, named("a")); err == nil || errors.Is(err, ErrRefused) {
		t.Fatalf("with no room: %v", err)
	}
	equal(t, must(j.Verify(t.Context())).Records, 0)

	limitFile(t, j, 0)
	check(t, j.Append(1, BySupervisor, named("a")))
	equal(t, observed, 1)
	equal(t, must(j.Verify(t.Context())).Contents, 1)
	equal(t, len(must(ReadContent(t.Context(), j, d))), insideLimit)
}
