package land

import (
	"maps"
	"path"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/store"
)

// Normalize checks sel against c and returns it as the journal keeps it: one
// pick for each file, in the change's order, and nil if nothing is left out.
//
// A pick names a file, either name of a renamed one, or a folder. Where a file
// and a folder have the same name it means the file, unless it ends in a slash.
func Normalize(c *store.Change, sel store.Selection) (store.Selection, error) {
	if len(sel) == 0 {
		return nil, nil
	}
	names := indexNames(c.Files)
	whole := make([]bool, len(c.Files))
	hunks := make([]map[int]bool, len(c.Files))
	for _, pick := range sel {
		files, err := find(c, names, pick)
		if err != nil {
			return nil, err
		}
		for _, i := range files {
			whole[i] = whole[i] || len(pick.Hunks) == 0
			for _, n := range pick.Hunks {
				if err := checkHunk(c.Files[i], n); err != nil {
					return nil, err
				}
				if hunks[i] == nil {
					hunks[i] = map[int]bool{}
				}
				hunks[i][n] = true
			}
		}
	}

	var picks store.Selection
	var taken, left []store.File
	all := true
	for i, f := range c.Files {
		switch {
		case whole[i] || hunks[i] != nil && len(hunks[i]) == len(f.Hunks):
			picks, taken = append(picks, store.Pick{Path: f.Path}), append(taken, f)
		case hunks[i] != nil:
			picks = append(picks, store.Pick{Path: f.Path, Hunks: slices.Sorted(maps.Keys(hunks[i]))})
			taken, all = append(taken, f), false
		default:
			left, all = append(left, f), false
		}
	}
	if all {
		return nil, nil
	}
	if err := checkRoom(taken, left); err != nil {
		return nil, err
	}
	return picks, nil
}

// indexNames maps each name that a pick may use to the files that it means.
// Folders end in a slash.
func indexNames(files []store.File) map[string][]int {
	names := map[string][]int{}
	for i, f := range files {
		names["./"] = append(names["./"], i)
		for _, name := range []string{string(f.Path), string(f.From)} {
			if name != "" {
				names[name] = append(names[name], i)
			}
			for folder := range parents(name) {
				names[folder+"/"] = append(names[folder+"/"], i)
			}
		}
	}
	return names
}

func find(c *store.Change, names map[string][]int, pick store.Pick) ([]int, error) {
	name := path.Clean(string(pick.Path))
	if files := names[name]; files != nil && !strings.HasSuffix(string(pick.Path), "/") {
		return files, nil
	}
	if files := names[name+"/"]; files != nil && pick.Path != "" {
		if len(pick.Hunks) > 0 {
			return nil, runner.Invalid.Errorf("%s is a folder, and has no hunks", name).
				WithHint("name one file with --hunk, or take the folder with --only")
		}
		return files, nil
	}
	err := runner.Invalid.Errorf("%q is not in the proposal", pick.Path)
	for _, f := range c.Files {
		if strings.HasSuffix(string(f.Path), "/"+name) {
			return nil, err.WithHint("paths start at the project's top folder, as in %s", store.Words{string(f.Path)})
		}
	}
	return nil, err.WithHint("`agentgate show ID` lists its files")
}

func checkHunk(f store.File, n int) error {
	switch {
	case len(f.Hunks) == 0:
		return runner.Invalid.Errorf("%s has no hunks to choose from", f.Path).
			WithHint("take it whole with --only %s", store.Words{string(f.Path)})
	case n < 1 || n > len(f.Hunks):
		return runner.Invalid.Errorf("%s has no hunk %d", f.Path, n).
			WithHint("its hunks count from 1 to %d", len(f.Hunks))
	}
	return nil
}

// vacated returns the path that f leaves empty, if any.
func vacated(f store.File) string {
	if f.Status == store.Deleted {
		return string(f.Path)
	}
	return string(f.From)
}

// checkRoom refuses a taken file whose place is held by one that was left out:
// a file where its folder would be, or a folder where it would be.
func checkRoom(taken, left []store.File) error {
	files, folders := pathSet{}, map[string]string{}
	for _, f := range left {
		files[vacated(f)] = true
		for folder := range parents(vacated(f)) {
			folders[folder] = vacated(f)
		}
	}
	for _, f := range taken {
		if !f.After.Exists() {
			continue
		}
		holder, only := folders[string(f.Path)], string(f.Path)+"/"
		for folder := range parents(string(f.Path)) {
			if files[folder] {
				holder, only = folder, folder
			}
		}
		if holder != "" {
			return runner.Invalid.Errorf("%s cannot be taken without the removal of %s, which makes room for it", f.Path, holder).
				WithHint("add --only %s", store.Words{only})
		}
	}
	return nil
}
