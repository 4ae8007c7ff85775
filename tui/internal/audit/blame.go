package audit

import (
	"context"
	"errors"
	"slices"

	"agentgate/runner/diff"
	"agentgate/store"
)

// MaxText is the size of the largest file that is blamed line by line.
const MaxText = 16 << 20

// recent is how many of a file's earlier versions may come back, as by a checkout.
const recent = 16

// A File is what stands at an absolute path today.
type File struct {
	Path  string
	Entry store.Entry
	// Text is nil for a link, and for content that is not text or is past [MaxText].
	Text []byte
}

// A Blame says who wrote a file.
type Blame struct {
	// Authors has one for each line or, if the file is not text, one in all. It is
	// nil where no approved change wrote the line.
	Authors []*Author
	// Was is the path that the file is taken to have had before it was moved by hand, if any.
	Was string
	// Missing is set if the journal lacks content that the answer needs.
	Missing bool
}

// A blamer plays the landings on one file again. Between two of them, whatever
// differs was done by hand.
type blamer struct {
	ctx      context.Context
	contents store.ContentReader
	// paths are the names that the file has had.
	paths map[string]bool
	now   map[string]version
	// earlier are versions that were in the project, and apart those on branches.
	earlier, apart []version
	// before holds what each approval replaced, for its undo.
	before  map[store.ProposalID]map[string]version
	undone  map[store.ProposalID]bool
	missing bool
	err     error
}

// BlameFile finds the approved change behind each line. Exists tells whether a
// path is still there, which a file that was moved by hand is not.
func BlameFile(ctx context.Context, records Records, contents store.ContentReader, file File, exists func(path string) bool) (Blame, error) {
	landings, err := landingsIn(records)
	if err != nil {
		return Blame{}, err
	}
	b := &blamer{
		ctx: ctx, contents: contents, paths: map[string]bool{file.Path: true}, now: map[string]version{},
		before: map[store.ProposalID]map[string]version{}, undone: map[store.ProposalID]bool{},
	}
	today := plainLines(file.Text)
	if file.Text == nil {
		today = whole(file.Entry)
	}
	moves := b.trace(landings, file.Path, today, exists)
	for i, l := range landings {
		b.play(l)
		for _, m := range moves {
			if m.after == i {
				b.now[m.to] = b.now[m.from]
			}
		}
	}
	blame := Blame{Authors: b.byHand(b.now[file.Path], today).authors, Missing: b.missing}
	if len(moves) > 0 {
		blame.Was = moves[0].from
	}
	return blame, b.err
}

func (b *blamer) play(l landing) {
	if l.undo {
		b.undone[l.proposal] = true
	}
	next := map[string]version{}
	for _, s := range l.steps {
		if !b.paths[s.path] {
			continue
		}
		from := b.byHand(b.now[s.source], b.text(s.from))
		if l.undo {
			to, fresh := from.edited(b.text(s.to), nil)
			to.restore(fresh, b.before[l.proposal][s.path])
			next[s.path] = to
			continue
		}
		to, _ := from.edited(b.result(s), &Author{Task: l.task, Proposal: l.proposal, Path: s.name, Decision: l.decision})
		if l.apart {
			b.apart = append(b.apart, to)
			continue
		}
		if b.before[l.proposal] == nil {
			b.before[l.proposal] = map[string]version{}
		}
		b.before[l.proposal][s.source], next[s.path] = from, to
	}
	// A landing may swap two files, so all of it is read before any is written.
	for _, s := range l.steps {
		if v, ok := next[s.path]; ok {
			b.now[s.path], b.earlier = v, append(b.earlier[max(len(b.earlier)-recent, 0):], v)
		}
	}
}

// byHand takes v to text by edits that the journal did not see.
func (b *blamer) byHand(v version, text []byte) version {
	next, fresh := v.edited(text, nil)
	for _, other := range slices.Backward(slices.Concat(b.earlier, b.apart)) {
		if slices.Contains(fresh, true) {
			next.recognise(fresh, other, b.undone)
		}
	}
	return next
}

func (b *blamer) read(e store.Entry) []byte {
	data, err := store.ReadContent(b.ctx, b.contents, e.Content)
	if errors.Is(err, store.ErrNotFound) {
		b.missing = true
		return []byte{0}
	} else if b.err == nil {
		b.err = err
	}
	return data
}

func (b *blamer) text(e store.Entry) []byte {
	if e.IsLink() || e.Size > MaxText {
		return whole(e)
	}
	if data := b.read(e); diff.IsText(data) {
		return plainLines(data)
	}
	return whole(e)
}

func (b *blamer) result(s step) []byte {
	if len(s.picked) == 0 {
		return b.text(s.to)
	}
	before, after := b.read(s.from), b.read(s.to)
	// The hunks are worked out anew, as those of a journal from elsewhere may not fit.
	hunks := diff.Hunks(before, after)
	if !slices.EqualFunc(hunks, s.hunks, slices.Equal) || slices.Min(s.picked) < 1 || slices.Max(s.picked) > len(hunks) {
		b.missing = true
		return plainLines(before)
	}
	return plainLines(diff.Select(before, after, hunks, s.picked))
}
