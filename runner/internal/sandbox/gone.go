package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored returns those of the paths that git ignores. A folder's ends in a slash.
type Ignored func(ctx context.Context, paths []string) (map[string]bool, error)

// Gone returns, in order, files of the snapshot that a running task has deleted,
// apart from git's own and those that it ignores. It reads the upper layer's
// whiteouts from outside, and does not disturb the task.
//
// It errs towards too few. Only root can read the marks on renamed and replaced
// folders, so each new folder is taken for the new name of one that is gone, and
// a folder that was removed and made again counts as whole. A file is taken to
// have moved if a new one has its name, with any extension.
func (l Layers) Gone(ctx context.Context, ignored Ignored) ([]string, error) {
	removed, added := l.compare(ctx, "")
	if len(removed) == 0 {
		return nil, ctx.Err()
	}
	added, err := expand(ctx, l.readUpper, added, ignored)
	if err != nil {
		return nil, err
	}
	newFolders, newFiles := 0, map[string]int{}
	for _, name := range added {
		if isFolder(name) {
			newFolders++
		} else {
			newFiles[stem(name)]++
		}
	}
	lost, err := expand(ctx, l.readLower, removed, ignored)
	if err != nil {
		return nil, err
	}
	slices.Sort(lost)
	// In that order, all that a folder holds follows it.
	var groups [][]string
	for _, name := range lost {
		if last := len(groups) - 1; last >= 0 && isFolder(groups[last][0]) && strings.HasPrefix(name, groups[last][0]) {
			groups[last] = append(groups[last], name)
		} else {
			groups = append(groups, []string{name})
		}
	}
	slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
	var gone []string
	for _, group := range groups {
		if isFolder(group[0]) && newFolders > 0 {
			newFolders--
			continue
		}
		for _, name := range slices.DeleteFunc(group, isFolder) {
			if newFiles[stem(name)]--; newFiles[stem(name)] < 0 {
				gone = append(gone, name)
			}
		}
	}
	slices.Sort(gone)
	return gone, nil
}

// compare returns the topmost paths below a folder that the upper layer removes
// and adds. What cannot be read, as the task is at work, is passed over.
func (l Layers) compare(ctx context.Context, folder string) (removed, added []string) {
	for _, entry := range l.readUpper(ctx, folder) {
		if entry.Name() == ".git" || ctx.Err() != nil {
			continue
		}
		name := folder + entry.Name()
		lower, err := os.Lstat(filepath.Join(l.Lower, name))
		whiteout := entry.Type()&fs.ModeCharDevice != 0 // a task can make no other device
		switch {
		case whiteout && err == nil:
			removed = append(removed, slashed(name, lower.IsDir()))
		case whiteout:
		case err != nil:
			added = append(added, slashed(name, entry.IsDir()))
		case entry.IsDir() && lower.IsDir():
			moreRemoved, moreAdded := l.compare(ctx, name+"/")
			removed, added = append(removed, moreRemoved...), append(added, moreAdded...)
		}
	}
	return removed, added
}

// expand returns paths of a layer with all that lies below them, unless it is ignored.
func expand(ctx context.Context, read func(context.Context, string) []fs.DirEntry, paths []string, ignored Ignored) (all []string, err error) {
	for len(paths) > 0 {
		skip, err := ignored(ctx, paths)
		if err != nil {
			return nil, err
		}
		var below []string
		for _, name := range paths {
			if skip[name] || path.Base(name) == ".git" {
				continue
			}
			if all = append(all, name); isFolder(name) {
				for _, entry := range read(ctx, name) {
					below = append(below, slashed(name+entry.Name(), entry.IsDir()))
				}
			}
		}
		paths = below
	}
	return all, nil
}

func slashed(name string, folder bool) string {
	if folder {
		return name + "/"
	}
	return name
}

func isFolder(name string) bool { return strings.HasSuffix(name, "/") }

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
