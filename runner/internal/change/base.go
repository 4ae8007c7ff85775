package change

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"agentgate/store"
)

// A baseSet holds bases by their path.
type baseSet map[store.Text]store.Base

func (s baseSet) set(key store.Text, landed, seen store.Entry) {
	s[key] = store.Base{Path: key, Landed: landed, Seen: seen}
}

// madeFoldersFor records that the folders above p stand in the project.
func (s baseSet) madeFoldersFor(p store.Text) {
	for folder := range ancestors(p) {
		s.set(asFolder(folder), folderEntry(), folderEntry())
	}
}

func (s baseSet) sorted() []store.Base {
	return slices.SortedFunc(maps.Values(s), func(a, b store.Base) int { return cmp.Compare(a.Path, b.Path) })
}

// Decided returns the bases that a decision on whole leaves. Approved is the
// part that landed, or nil for a denial.
func Decided(whole, approved *store.Change) []store.Base {
	approved = cmp.Or(approved, &store.Change{})
	landed := make(map[store.Text]store.Entry, len(approved.Files))
	for _, f := range approved.Files {
		landed[f.Path] = f.After
	}
	bases, occupied := baseSet{}, pathSet{}
	var nothing store.Entry
	for _, f := range whole.Files {
		old, staged := cmp.Or(f.From, f.Path), *cmp.Or(f.Staged, &f.After)
		after, ok := landed[f.Path]
		switch {
		case ok:
			bases.set(old, nothing, nothing)
			bases.set(f.Path, after, staged)
			if f.Status == store.Added || f.Status == store.Renamed {
				bases.madeFoldersFor(f.Path)
			}
		case f.From != "":
			bases.set(f.From, f.Before, nothing)
			bases.set(f.Path, nothing, staged)
		default:
			bases.set(f.Path, f.Before, staged)
		}
		if bases[old].Landed.Exists() {
			occupied.addAncestors(old)
		}
	}
	for _, p := range whole.NewFolders {
		bases.set(asFolder(p), nothing, folderEntry())
	}
	for _, p := range approved.NewFolders {
		bases.set(asFolder(p), folderEntry(), folderEntry())
		bases.madeFoldersFor(p)
	}
	for _, p := range whole.GoneFolders {
		bases.set(asFolder(p), folderEntry(), nothing)
	}
	for _, p := range approved.GoneFolders {
		if !occupied[p] {
			bases.set(asFolder(p), nothing, nothing)
		}
	}
	return bases.sorted()
}

// undoLimit is the largest file whose later edits an undo keeps in a base.
const undoLimit = 64 << 20

// Undone returns the bases that taking back approved leaves. The change then
// counts as denied: it stays staged, and is not proposed again.
func Undone(ctx context.Context, contents store.Contents, bases map[store.Text]store.Base, approved *store.Change) ([]store.Base, error) {
	current := func(key store.Text, otherwise store.Entry) store.Base {
		if base, ok := bases[key]; ok {
			return base
		}
		return store.Base{Landed: otherwise, Seen: otherwise}
	}
	m, undone := merger{contents: contents, limit: undoLimit}, baseSet{}
	var nothing store.Entry
	for _, f := range approved.Files {
		now, old := current(f.Path, f.After), cmp.Or(f.From, f.Path)
		back, _, err := m.merge(ctx, recorded(contents, f.After), recorded(contents, now.Landed), recorded(contents, f.Before))
		if err != nil {
			return nil, err
		}
		undone.set(f.Path, nothing, now.Seen)
		if f.From != "" {
			now = current(f.From, nothing)
		}
		undone.set(old, back.entry, now.Seen)
	}
	for _, p := range approved.NewFolders {
		undone.set(asFolder(p), nothing, current(asFolder(p), folderEntry()).Seen)
	}
	for _, p := range approved.GoneFolders {
		undone.set(asFolder(p), folderEntry(), current(asFolder(p), nothing).Seen)
	}
	return undone.sorted(), nil
}
