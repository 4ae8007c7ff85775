package change

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"path"
	"slices"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// Bounds on the search for renames. Past them a rename shows as a deletion and
// an addition, which lands the same bytes.
const (
	// sketchBytes is how much text of each side is compared for likeness.
	sketchBytes = 16 << 20
	// commonLine is how many deleted files one line can put forward, and
	// shortlist how many of those are measured against an added file.
	commonLine = 16
	shortlist  = 4
)

// A loose end is a deleted or an added file, with the version that it lost or got.
type looseEnd struct {
	*track
	version *version
	// lines holds how many bytes each distinct line makes up, by its hash.
	lines map[uint64]int64
}

func (e *looseEnd) name() string { return path.Base(string(e.path)) }

// renames maps added files to the deleted ones that they were. Files that policy
// forbids take part, and are read but not stored.
func (w Work) renames(ctx context.Context, tracks []*track) (map[*track]*track, error) {
	gone, added := w.looseEnds(tracks)
	if len(gone) == 0 || len(added) == 0 {
		return nil, nil
	}
	sum := func(ctx context.Context, e *looseEnd) error { return e.version.sum(ctx) }
	if err := each(ctx, readers, slices.Concat(gone, added), sum); err != nil {
		return nil, err
	}
	p := pairing{gone, added, map[*track]*track{}}
	p.identical(true)
	p.identical(false)
	if len(p.gone) == 0 || len(p.added) == 0 {
		return p.renamed, nil
	}
	seed := maphash.MakeSeed()
	for _, ends := range [][]*looseEnd{p.gone, p.added} {
		if err := w.sketch(ctx, seed, ends); err != nil {
			return nil, err
		}
	}
	p.similar()
	return p.renamed, nil
}

func (w Work) looseEnds(tracks []*track) (gone, added []*looseEnd) {
	limits := w.Policy.Limits()
	files, room := limits.ProposalFiles, limits.ProposalBytes
	for _, t := range tracks {
		if isFolder(t.path) || t.landed.exists() == t.staged.exists() {
			continue
		}
		end, side := &looseEnd{track: t, version: t.staged}, &added
		if t.landed.exists() {
			end.version, side = t.landed, &gone
		}
		if t.omitted != nil {
			if t.omitted.Why != store.OmittedPolicy || t.refreshedOnly() || files == 0 || end.version.entry.Size > room {
				continue
			}
			files, room = files-1, room-end.version.entry.Size
		}
		*side = append(*side, end)
	}
	return gone, added
}

// sketch fills in the lines of as many text files as the bound allows.
func (w Work) sketch(ctx context.Context, seed maphash.Seed, ends []*looseEnd) error {
	limit, room := w.Policy.Limits().Diff, int64(sketchBytes)
	var chosen []*looseEnd
	for _, e := range ends {
		if size := e.version.entry.Size; e.version.kind == stage.File && size <= min(limit, room) {
			chosen, room = append(chosen, e), room-size
		}
	}
	return each(ctx, readers, chosen, func(ctx context.Context, e *looseEnd) error {
		text, err := e.version.text(ctx, limit)
		e.lines = map[uint64]int64{}
		for line := range bytes.Lines(text) {
			e.lines[maphash.Bytes(seed, bytes.TrimRight(line, "\r\n"))] += int64(len(line))
		}
		return err
	})
}

// A pairing holds the loose ends that are still single, in order of path.
type pairing struct {
	gone, added []*looseEnd
	renamed     map[*track]*track
}

// identical pairs files with the same bytes, and links with the same target.
// Empty files are all alike, so they pair only by name.
func (p *pairing) identical(byName bool) {
	type identity struct {
		content store.Digest
		link    store.Text
		name    string
	}
	identify := func(e *looseEnd) identity {
		id := identity{content: e.version.entry.Content, link: e.version.entry.Link}
		if byName || e.version.kind == stage.File && e.version.entry.Size == 0 {
			id.name = e.name()
		}
		return id
	}
	waiting, paired := map[identity][]*looseEnd{}, map[*looseEnd]bool{}
	for _, e := range p.gone {
		waiting[identify(e)] = append(waiting[identify(e)], e)
	}
	for _, e := range p.added {
		if queue := waiting[identify(e)]; len(queue) > 0 {
			p.renamed[e.track], waiting[identify(e)] = queue[0].track, queue[1:]
			paired[e], paired[queue[0]] = true, true
		}
	}
	isPaired := func(e *looseEnd) bool { return paired[e] }
	p.gone, p.added = slices.DeleteFunc(p.gone, isPaired), slices.DeleteFunc(p.added, isPaired)
}

// similar pairs text files that share at least half of the larger one's bytes,
// the most alike first.
func (p *pairing) similar() {
	holders := map[uint64][]*looseEnd{}
	for _, e := range p.gone {
		for line := range e.lines {
			if len(holders[line]) < commonLine {
				holders[line] = append(holders[line], e)
			}
		}
	}
	type match struct {
		from, to *looseEnd
		likeness float64
	}
	var matches []match
	for _, to := range p.added {
		for _, from := range likeliest(to, holders) {
			if l := likeness(from, to); l >= 0.5 {
				matches = append(matches, match{from, to, l})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	used := map[*looseEnd]bool{}
	for _, m := range matches {
		if !used[m.from] && !used[m.to] {
			p.renamed[m.to.track], used[m.from], used[m.to] = m.from.track, true, true
		}
	}
}

// likeliest returns the deleted files that the added file's rarer lines point to.
func likeliest(added *looseEnd, holders map[uint64][]*looseEnd) []*looseEnd {
	votes := map[*looseEnd]int64{}
	for line, size := range added.lines {
		for _, e := range holders[line] {
			weight := size * commonLine
			if len(holders[line]) == commonLine {
				weight = 1
			}
			votes[e] += weight
		}
	}
	ranked := slices.SortedFunc(maps.Keys(votes), func(a, b *looseEnd) int {
		return cmp.Or(cmp.Compare(votes[b], votes[a]), cmp.Compare(a.path, b.path))
	})
	return ranked[:min(len(ranked), shortlist)]
}

func likeness(from, to *looseEnd) float64 {
	var shared int64
	for line, size := range to.lines {
		shared += min(size, from.lines[line])
	}
	return float64(shared) / float64(max(from.version.entry.Size, to.version.entry.Size))
}
