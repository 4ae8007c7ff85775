package since

import (
	"bytes"
	"context"
	"io"
	"reflect"
	"strings"
	"testing"

	"agentgate/runner/diff"
	"agentgate/store"
)

type past struct {
	store.Reader
	proposals []store.Proposal
	contents  map[store.Digest]string
}

func (p *past) Proposals(context.Context, store.ProposalQuery) ([]store.Proposal, error) {
	return p.proposals, nil
}

func (p *past) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(p.contents[d])), nil
}

func (p *past) entry(text string) store.Entry {
	if text == "" {
		return store.Entry{}
	}
	p.contents[store.Sum([]byte(text))] = text
	return store.Entry{Content: store.Sum([]byte(text)), Size: int64(len(text)), Mode: 0o644}
}

func (p *past) file(path store.Text, before, after string) store.File {
	f := store.File{Path: path, Status: store.Modified, Before: p.entry(before), After: p.entry(after), Form: store.FormText}
	f.Hunks = diff.Hunks([]byte(before), []byte(after))
	if before == "" {
		f.Status = store.Added
	} else if after == "" {
		f.Status = store.Deleted
	}
	return f
}

func (p *past) add(state store.ProposalState, selection store.Selection, files ...store.File) store.Proposal {
	proposal := store.Proposal{ID: store.ProposalID(len(p.proposals) + 1), Task: 1, State: state, Decision: &store.Decision{Selection: selection}}
	proposal.Change = &store.Change{Files: files}
	p.proposals = append(p.proposals, proposal)
	return proposal
}

func TestEachFileStartsFromItsLastReview(t *testing.T) {
	p := &past{contents: map[store.Digest]string{}}
	p.add(store.Denied, nil, p.file("early", "", "1\n"), p.file("same", "0\n", "1\n"), p.file("gone", "0\n", ""))
	p.add(store.Approved, store.Selection{{Path: "landed"}}, p.file("landed", "0\n", "1\n"), p.file("left", "0\n", "1\n"))
	p.add(store.Cancelled, nil, p.file("early", "", "never seen\n"))
	now := p.add(store.Pending, nil,
		p.file("early", "", "2\n"), p.file("gone", "0\n", "2\n"), p.file("landed", "refreshed\n", "2\n"),
		p.file("left", "0\n", ""), p.file("new", "", "2\n"), p.file("same", "0\n", "1\n"))
	now.Risks = store.Risks{{Path: "same"}, {Path: "new"}}

	r, err := Review(t.Context(), p, now)
	want := []store.File{
		p.file("early", "1\n", "2\n"), p.file("gone", "", "2\n"), p.file("landed", "refreshed\n", "2\n"), p.file("left", "1\n", ""), p.file("new", "", "2\n"),
	}
	if err != nil || r.Review != 2 || !reflect.DeepEqual(r.Files, want) || len(r.Risks) != 1 {
		t.Fatalf("since %s it is\n%+v, want\n%+v: %v", r.Review, r.Files, want, err)
	}
	var patch bytes.Buffer
	if err := diff.Patch(t.Context(), &patch, p, r.Change); err != nil || !strings.Contains(patch.String(), "-1\n+2\n") {
		t.Errorf("the patch is %q: %v", &patch, err)
	}
}
