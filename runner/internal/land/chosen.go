package land

import (
	"bytes"
	"context"
	"path"
	"slices"

	"agentgate/runner/diff"
	"agentgate/store"
)

// Chosen returns the part of c that sel picks, as a change of its own. A file
// of which only some hunks are picked keeps its rename and its new mode, and its
// After is stored in contents.
func Chosen(ctx context.Context, contents store.Contents, c *store.Change, sel store.Selection) (*store.Change, error) {
	sel, err := Normalize(c, sel)
	if err != nil {
		return nil, err
	}
	if sel == nil {
		return c, nil
	}
	chosen := &store.Change{Origin: c.Origin}
	var left []store.File
	for _, f := range c.Files {
		if len(sel) == 0 || sel[0].Path != f.Path {
			left = append(left, f)
			continue
		}
		if len(sel[0].Hunks) > 0 {
			if f, err = withHunks(ctx, contents, f, sel[0].Hunks); err != nil {
				return nil, err
			}
		}
		chosen.Files, sel = append(chosen.Files, f), sel[1:]
	}
	chosen.GoneFolders = emptiedBy(chosen.Files, left, c.GoneFolders)
	return chosen, nil
}

func withHunks(ctx context.Context, contents store.Contents, f store.File, picked []int) (store.File, error) {
	before, err := store.ReadContent(ctx, contents, f.Before.Content)
	if err != nil {
		return f, err
	}
	after, err := store.ReadContent(ctx, contents, f.After.Content)
	if err != nil {
		return f, err
	}
	if f.Staged == nil {
		f.Staged = new(f.After)
	}
	f.After.Content, f.After.Size, err = contents.Put(bytes.NewReader(diff.Select(before, after, f.Hunks, picked)))

	var hunks []store.Hunk
	grown := 0
	for _, n := range picked {
		hunk := slices.Clone(f.Hunks[n-1])
		for i, e := range hunk {
			hunk[i].New, hunk[i].NewEnd = e.Old+grown, e.Old+grown+e.NewEnd-e.New
			grown = hunk[i].NewEnd - e.OldEnd
		}
		hunks = append(hunks, hunk)
	}
	f.Hunks = hunks
	return f, err
}

// emptiedBy returns those of the gone folders that belong with the taken files:
// no file that was left out stays in them, and the taken ones empty or replace
// them or a folder above.
func emptiedBy(taken, left []store.File, gone []store.Text) []store.Text {
	touched, held, emptied := pathSet{}, pathSet{}, pathSet{}
	for _, f := range taken {
		touched[string(f.Path)] = f.After.Exists()
		touched.addParents(vacated(f))
	}
	for _, f := range left {
		held.addParents(vacated(f))
	}
	var folders []store.Text
	for _, folder := range slices.Sorted(slices.Values(gone)) {
		if name := string(folder); !held[name] && (touched[name] || emptied[path.Dir(name)]) {
			emptied[name] = true
			folders = append(folders, folder)
		}
	}
	return folders
}
