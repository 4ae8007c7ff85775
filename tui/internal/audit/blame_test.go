package audit

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"agentgate/store"
)

// A past is a journal in memory, of one task in /p.
type past struct {
	records  []store.Record
	contents map[store.Digest][]byte
	last     store.ProposalID
}

func newPast() *past {
	p := &past{contents: map[store.Digest][]byte{}}
	p.add(store.Created{Setup: store.Setup{Project: "/p"}})
	return p
}

func (p *past) add(events ...store.Event) {
	for _, e := range events {
		p.records = append(p.records, store.Record{Seq: uint64(len(p.records) + 1), Task: 1, Event: e})
	}
}

func (p *past) all(yield func(store.Record, error) bool) {
	for _, r := range p.records {
		if !yield(r, nil) {
			return
		}
	}
}

func (p *past) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	data, ok := p.contents[d]
	if !ok {
		return nil, store.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func textOf(lines []string) []byte { return []byte(strings.Join(append(slices.Clip(lines), ""), "\n")) }

func (p *past) entry(lines []string) store.Entry {
	data := textOf(lines)
	p.contents[store.Sum(data)] = data
	return store.Entry{Content: store.Sum(data), Size: int64(len(data)), Mode: 0o644}
}

func (p *past) steps(from, to store.Text, before, after []string) store.Landing {
	if from == to {
		return store.Landing{Steps: []store.Step{{Path: to, From: p.entry(before), To: p.entry(after)}}}
	}
	return store.Landing{Steps: []store.Step{{Path: from, From: p.entry(before)}, {Path: to, Source: from, To: p.entry(after)}}}
}

func (p *past) approve(l store.Landing, failure store.Text) {
	p.last++
	p.add(store.Decision{Proposal: p.last, State: store.Approved, Landing: &l}, store.Outcome{Proposal: p.last, Error: failure})
}

func (p *past) blame(t *testing.T, name store.Text, lines []string) (authors []string, blame Blame) {
	path := "/p/" + string(name)
	blame, err := BlameFile(t.Context(), p.all, p, File{Path: path, Text: textOf(lines)}, func(other string) bool { return other == path })
	if err != nil {
		t.Fatal(err)
	}
	for _, author := range blame.Authors {
		if authors = append(authors, "hand"); author != nil {
			authors[len(authors)-1] = author.Proposal.String()
		}
	}
	return authors, blame
}

// Each line begins with who wrote it, so the right answer is in the file.
func TestBlameAfterAnyHistory(t *testing.T) {
	for seed := range uint64(300) {
		random, p, serial := rand.New(rand.NewPCG(seed, 0)), newPast(), 0
		edit := func(lines []string, by string, add int) []string {
			at := random.IntN(len(lines) + 1)
			lines = slices.Delete(slices.Clone(lines), at, min(at+random.IntN(3), len(lines)))
			for range add {
				serial++
				lines = slices.Insert(lines, at, fmt.Sprintf("%s %06d", by, serial))
			}
			return lines
		}
		rename := func() store.Text { return store.Text(fmt.Sprint("file", serial, "-", random.Int())) }
		name, lines, movable := store.Text("file"), edit(nil, "hand", 40), false
		for range 12 {
			next, to := edit(lines, (p.last+1).String(), 1+random.IntN(3)), name
			if random.IntN(4) == 0 {
				to = rename()
			}
			switch random.IntN(7) {
			case 0:
				lines = edit(lines, "hand", random.IntN(3))
			case 1:
				p.approve(p.steps(name, to, lines, next), "the disk is full")
			case 2:
				p.approve(p.steps(name, to, lines, next), "")
				p.add(store.Undo{Proposal: p.last, Landing: p.steps(to, name, next, lines)}, store.Outcome{Proposal: p.last})
			case 3:
				if movable {
					name, movable = rename(), false
				}
			default:
				p.approve(p.steps(name, to, lines, next), "")
				name, lines, movable = to, next, true
			}
		}
		authors, _ := p.blame(t, name, lines)
		for i, line := range lines {
			if !strings.HasPrefix(line, authors[i]+" ") {
				t.Fatalf("seed %d: %q is put down to %s", seed, line, authors[i])
			}
		}
	}
}

func TestBlameOfLinesThatComeBack(t *testing.T) {
	p, base, added := newPast(), []string{"top"}, []string{"top", "func a() {", "work()", "}"}
	p.approve(p.steps("f", "f", base, added), "")
	// It is stashed, and a second change is made without it.
	p.approve(p.steps("f", "f", base, []string{"first", "top"}), "")
	for text, want := range map[string]string{
		"first|top|func a() {|work()|}": "p2 hand p1 p1 p1",
		"first|top|func b() {|mine()|}": "p2 hand hand hand hand",
	} {
		if got, _ := p.blame(t, "f", strings.Split(text, "|")); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
	p.add(store.Undo{Proposal: 1}, store.Outcome{Proposal: 1})
	if got, _ := p.blame(t, "f", added); slices.Contains(got, "p1") {
		t.Errorf("what was undone and typed again is put down to %v", got)
	}
	clear(p.contents)
	if got, blame := p.blame(t, "f", added); !blame.Missing || slices.Contains(got, "p2") {
		t.Errorf("with no content: %v, %+v", got, blame)
	}
}
