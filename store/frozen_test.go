package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

var freeze = flag.Bool("freeze", false, "write the samples in testdata anew; never once version 1 is released")

// A sample is a journal that has all that the format has. t1 tells the story,
// t2 waits and names large content, and t3 is pruned but for its pin, and takes
// the chain past a checkpoint.
type sample struct {
	db, key []byte
	// all leaves t2's last record out, so that it need not carry the large content.
	all, one []byte
}

func writeSample(t *testing.T) sample {
	dir := t.TempDir()
	j := openIn(t, dir)
	j.db.NoSync = true
	put(t, j, []byte("a\n"))
	for i, e := range story() {
		check(t, j.Append(1, Operator("ada"), e))
		if i == 4 {
			check(t, j.Append(2, BySupervisor, named("two"), commandOf(2, 3), Called{Input: put(t, j, bytes.Repeat([]byte("b\n"), 5000))}))
		}
	}
	p := changeOf(3, 100)
	check(t, j.Append(3, BySupervisor, named("three"), p, decision(p, Denied), Called{Input: put(t, j, []byte("pruned"))}))
	check(t, j.Append(3, ByPolicy, Pinned{"/q", "notes", put(t, j, []byte("pins")), nil}))
	check(t, j.Append(3, ByTask, slices.Repeat([]Event{outputOf(1)}, stride-len(story()))...))
	check(t, j.Append(3, BySupervisor, Ended{State: Done}))
	pruneOnly(t, j, 3)
	check(t, j.Append(0, BySupervisor, Notice{"of no task"}))
	s := sample{all: exportOf(t, j, 0), one: exportOf(t, j, 1)}
	check(t, j.Append(2, ByTask, Answered{Output: put(t, j, make([]byte, insideLimit+1))}))
	s.db, s.key = must(os.ReadFile(j.db.Path())), must(os.ReadFile(keyFile(j.db.Path())))
	return s
}

var fresh struct {
	sync.Once
	sample
}

// freshSample is a sample by today's code.
func freshSample(t *testing.T) sample {
	fresh.Do(func() { fresh.sample = writeSample(t) })
	return fresh.sample
}

func frozenSample() sample {
	read := func(name string) []byte {
		return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/v1" + name + ".gz")))))))
	}
	return sample{read(".db"), read(".key"), read("-all.journal"), read("-t1.journal")}
}

func (s sample) freeze(t *testing.T) {
	for name, data := range map[string][]byte{".db": s.db, ".key": s.key, "-all.journal": s.all, "-t1.journal": s.one} {
		var packed bytes.Buffer
		w := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		must(w.Write(data))
		check(t, w.Close())
		check(t, os.WriteFile("testdata/v1"+name+".gz", packed.Bytes(), 0o644))
	}
}

// unpack returns the path of a copy of the database, with its key beside it.
func (s sample) unpack(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	check(t, os.WriteFile(path, s.db, 0o600))
	check(t, os.WriteFile(keyFile(path), s.key, 0o600))
	return path
}

func readOnly(t *testing.T, path string) *Journal {
	t.Helper()
	j, err := Keys{}.OpenReadOnly(path)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func verifyAt(path string) (Report, error) {
	j, err := Keys{}.OpenReadOnly(path)
	if err != nil {
		return Report{}, err
	}
	defer j.Close()
	return j.Verify(context.Background())
}

func TestTheStoryComesBack(t *testing.T) {
	for i, r := range allRecords(t, readOnly(t, freshSample(t).unpack(t)), RecordQuery{Task: 1}) {
		equal(t, r.Event, story()[i])
	}
}

func TestVersionOneStillReads(t *testing.T) {
	if *freeze {
		freshSample(t).freeze(t)
	}
	s, ctx := frozenSample(), t.Context()
	path := s.unpack(t)
	report := must(verifyAt(path))
	equal(t, []int{report.Contents, report.Unchecked}, []int{3, 1})
	equal(t, report.Records > stride && report.Pruned > 0 && !report.Locked, true)

	j := openIn(t, filepath.Dir(path))
	var alone State
	records := allRecords(t, j, RecordQuery{Task: 1})
	for i, original := range must(j.Originals(ctx, RecordQuery{Task: 1})) {
		_, written, _ := unwrap(original.Payload)
		equal(t, string(must(json.Marshal(records[i].Event))), string(written)) // no field is lost
		check(t, alone.Apply(records[i]))
	}
	undone, _ := alone.Proposal(1)
	equal(t, undone.State, Undone)
	equal(t, must(j.Proposal(ctx, 1)), undone)
	equal(t, must(j.Task(ctx, "two")).State, Waiting)
	equal(t, must(j.Live(ctx)), []TaskID{2})
	tightened := must(j.Task(ctx, "t1"))
	equal(t, []string{tightened.Policy.Role, tightened.Alerts[0].Anomaly}, []string{"reader", "loop"})
	equal(t, string(must(ReadContent(ctx, j, must(j.Pinned(ctx, "/q", "notes"))))), "pins")
	equal(t, j.NewProposal(), 101)

	for _, export := range [][]byte{s.all, s.one} {
		carried := importOf(t, export)
		equal(t, must(carried.Verify(ctx)).Key, report.Key)
		equal(t, allRecords(t, carried, RecordQuery{Task: 1}), records)
		equal(t, string(must(ReadContent(ctx, carried, Sum([]byte("a\n"))))), "a\n")
	}

	check(t, j.Append(2, Operator("ada"), decision(commandOf(2, 3), Denied)))
	check(t, j.Close())
	equal(t, must(verifyAt(path)).Records, report.Records+1)
}
