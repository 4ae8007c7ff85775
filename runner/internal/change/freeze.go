package change

import (
	"context"
	"slices"

	"agentgate/runner/diff"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A draft is a file of a change in the making. For a rename, from is the old
// path's track; otherwise the two are one.
type draft struct {
	from, to *track
	// file is zero if the fresh work comes to nothing.
	file  store.File
	risks []store.Risk
}

// freeze stores and describes the tracks' work, and finds the risks of each file.
func (w Work) freeze(ctx context.Context, tracks []*track) (*store.Change, []store.Risk, error) {
	if err := each(ctx, readers, tracks, w.keep); err != nil {
		return nil, nil, err
	}
	renamed, err := w.renames(ctx, tracks)
	if err != nil {
		return nil, nil, err
	}
	c := &store.Change{Files: []store.File{}, Origin: w.Origin}
	drafts := draftsOf(tracks, renamed)
	if err := each(ctx, differs, drafts, w.describe); err != nil {
		return nil, nil, err
	}
	var risks []store.Risk
	for _, d := range drafts {
		if d.file.Path != "" {
			c.Files, risks = append(c.Files, d.file), append(risks, d.risks...)
		}
	}
	tracks = dropIdleFolders(tracks)
	for _, t := range tracks {
		switch {
		case !t.proposes() || !isFolder(t.path):
		case t.staged.exists():
			c.NewFolders = append(c.NewFolders, bare(t.path))
		default:
			c.GoneFolders = append(c.GoneFolders, bare(t.path))
		}
	}
	c.Omitted = omissions(tracks)
	return c, risks, nil
}

func (w Work) keep(ctx context.Context, t *track) error {
	if !t.proposesFile() {
		return nil
	}
	if t.refreshedOnly() {
		t.seen = t.landed
	}
	if err := t.landed.keep(ctx, w.Contents); err != nil {
		return err
	}
	return t.staged.keep(ctx, w.Contents)
}

// draftsOf returns a draft for each proposed file. Renamed maps new paths to old
// ones. If policy forbids one side of a rename, the other is omitted with it.
func draftsOf(tracks []*track, renamed map[*track]*track) []*draft {
	moved := map[*track]bool{}
	for to, from := range renamed {
		moved[from] = true
		for _, sides := range [][2]*track{{to, from}, {from, to}} {
			if side, other := sides[0], sides[1]; side.omitted == nil && other.omitted != nil {
				side.omitted = &store.Omission{Path: side.path, Why: other.omitted.Why, Rule: other.omitted.Rule}
			}
		}
	}
	var drafts []*draft
	for _, t := range tracks {
		if from, ok := renamed[t]; ok && t.proposesFile() {
			drafts = append(drafts, &draft{from: from, to: t})
		} else if t.proposesFile() && !moved[t] {
			drafts = append(drafts, &draft{from: t, to: t})
		}
	}
	return drafts
}

// describe fills in d's file and risks.
func (w Work) describe(ctx context.Context, d *draft) error {
	m, before, staged := w.merger(), d.from.landed, d.to.staged
	after := staged // a path that comes back, or goes, does so whole
	if d.from.seen.exists() && staged.exists() {
		var err error
		if after, _, err = m.merge(ctx, d.from.seen, before, staged); err != nil {
			return err
		}
	}
	f := store.File{Path: d.to.path, Status: store.Modified, Before: before.entry, After: after.entry}
	switch {
	case d.from != d.to:
		f.Status, f.From = store.Renamed, d.from.path
	case f.Before == f.After:
		return nil
	case !before.exists():
		f.Status = store.Added
	case !after.exists():
		f.Status = store.Deleted
	}
	if f.After != staged.entry {
		f.Staged = new(staged.entry)
	}
	old, err := before.text(ctx, m.limit)
	if err != nil {
		return err
	}
	updated, err := after.text(ctx, m.limit)
	if err != nil {
		return err
	}
	switch {
	case f.Before.IsLink() || f.After.IsLink():
		f.Form = store.FormLink
	case max(f.Before.Size, f.After.Size) > m.limit:
		f.Form = store.FormLarge
	case old == nil && before.kind == stage.File, updated == nil && after.kind == stage.File:
		f.Form = store.FormBinary
	default:
		f.Form, f.Hunks = store.FormText, diff.Hunks(old, updated)
	}
	d.file, d.risks = f, fileRisks(f, old, updated)
	return nil
}

// dropIdleFolders leaves out the removed folders that say nothing of their own:
// one that an omitted path keeps in the project, and an omitted one whose
// contents speak for it.
func dropIdleFolders(tracks []*track) []*track {
	filled, occupied := pathSet{}, pathSet{}
	for _, t := range tracks {
		filled.addAncestors(t.path)
	}
	tracks = slices.DeleteFunc(tracks, func(t *track) bool { return t.omitted != nil && isFolder(t.path) && filled[bare(t.path)] })
	for _, t := range tracks {
		if t.omitted != nil {
			occupied.addAncestors(t.path)
		}
	}
	return slices.DeleteFunc(tracks, func(t *track) bool { return isFolder(t.path) && occupied[bare(t.path)] })
}
