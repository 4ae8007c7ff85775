package change

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"agentgate/runner/diff"
	"agentgate/store"
)

// Overlap returns, in order, the paths where a and b touch the same lines, or
// where one of them takes the file as a whole. It reads content only for a file
// that the two started from different versions of.
func Overlap(ctx context.Context, from store.ContentReader, a, b *store.Change) ([]store.Text, error) {
	inA, foldersOfA := make(map[store.Text]*store.File, len(a.Files)), pathSet{}
	for i, f := range a.Files {
		inA[f.Path], inA[cmp.Or(f.From, f.Path)] = &a.Files[i], &a.Files[i]
		if f.After.Exists() {
			foldersOfA.addAncestors(f.Path)
		}
	}
	found := pathSet{}
	for _, theirs := range b.Files {
		for _, p := range slices.Compact([]store.Text{theirs.Path, cmp.Or(theirs.From, theirs.Path)}) {
			if ours := inA[p]; ours != nil {
				meet, err := filesMeet(ctx, from, *ours, theirs)
				if err != nil {
					return nil, err
				}
				found[p] = meet
			}
		}
		// One of them may want a file where the other wants a folder.
		if theirs.After.Exists() {
			found[theirs.Path] = found[theirs.Path] || foldersOfA[theirs.Path]
			for folder := range ancestors(theirs.Path) {
				if ours := inA[folder]; ours != nil && ours.Path == folder && ours.After.Exists() {
					found[folder] = true
				}
			}
		}
	}
	maps.DeleteFunc(found, func(_ store.Text, meet bool) bool { return !meet })
	return slices.Sorted(maps.Keys(found)), nil
}

func filesMeet(ctx context.Context, from store.ContentReader, a, b store.File) (bool, error) {
	switch {
	case a.Status != store.Modified || b.Status != store.Modified, a.Form == store.FormLink || b.Form == store.FormLink:
		return true, nil
	case a.Before.Mode != a.After.Mode && b.Before.Mode != b.After.Mode:
		return true, nil
	case a.Before.Content == a.After.Content || b.Before.Content == b.After.Content:
		return false, nil
	case a.Form != store.FormText || b.Form != store.FormText:
		return true, nil
	}
	ours, theirs := slices.Concat(a.Hunks...), slices.Concat(b.Hunks...)
	if a.Before.Content != b.Before.Content {
		beforeA, err := store.ReadContent(ctx, from, a.Before.Content)
		if err != nil {
			return false, err
		}
		beforeB, err := store.ReadContent(ctx, from, b.Before.Content)
		if err != nil {
			return false, err
		}
		translate(theirs, slices.Concat(diff.Hunks(beforeB, beforeA)...))
	}
	for len(ours) > 0 && len(theirs) > 0 {
		switch {
		case ours[0].OldEnd < theirs[0].Old:
			ours = ours[1:]
		case theirs[0].OldEnd < ours[0].Old:
			theirs = theirs[1:]
		default:
			return true, nil // edits that touch do not merge either
		}
	}
	return false, nil
}

// translate moves the old ranges of edits to the version that route leads to.
// A range that ends within one of route's edits grows to hold all of that edit.
func translate(edits, route []store.Edit) {
	place := func(line int, within func(store.Edit) int) int {
		n := sort.Search(len(route), func(n int) bool { return route[n].OldEnd >= line })
		switch {
		case n < len(route) && route[n].Old <= line:
			return within(route[n])
		case n > 0:
			return line + route[n-1].NewEnd - route[n-1].OldEnd
		}
		return line
	}
	for i, e := range edits {
		edits[i].Old = place(e.Old, func(r store.Edit) int { return r.New })
		edits[i].OldEnd = place(e.OldEnd, func(r store.Edit) int { return r.NewEnd })
	}
}
