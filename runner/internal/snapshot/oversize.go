package snapshot

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// ignoredFolder scans a folder that git ignores. If that proves too large, it
// takes only what git tracks there.
//
// The walk stops at the limit, and the finding stands for up to an hour while
// the folder and its largest files are unchanged.
func (s *scanner) ignoredFolder(at int, name string, p place) (n *node) {
	p.ignored = true
	limit := s.limits.IgnoredFolder
	variant := fmt.Sprint(limit, time.Now().Truncate(time.Hour).Unix(), s.policyDigest)
	large, _ := s.recall.oversize.get(p.path, variant, func() (bool, []string, error) {
		trial := p
		trial.findings = newFindings(limit)
		if n = s.folder(at, name, trial); trial.overLimit() {
			return true, witnesses(filepath.Join(s.Project.Root, p.path), n), nil
		}
		p.merge(trial.findings)
		return false, nil, nil
	})
	if !large {
		return n
	}
	p.omit(p.path, oversize)
	tracked, err := s.tracked(p.repository)
	if err != nil {
		s.fail(err)
	}
	if !tracked.covers(p.repository.relative(p.path)) {
		return nil
	}
	p.only = func(path string, folder bool) bool {
		return tracked.covers(p.repository.relative(path)) && s.allows(path, folder)
	}
	return s.folder(at, name, p)
}

// witnesses returns the paths of a folder and of the largest files seen in it.
func witnesses(dir string, root *node) []string {
	const most = 16
	type file struct {
		path string
		size int64
	}
	var largest []file
	var visit func(dir string, n *node)
	visit = func(dir string, n *node) {
		for _, child := range n.children {
			if child.isFolder() && !child.isMade() {
				visit(dir+"/"+child.name, child)
			} else if child.isFile() && (len(largest) < most || child.size > largest[most-1].size) {
				largest = append(largest, file{dir + "/" + child.name, child.size})
				slices.SortFunc(largest, func(a, b file) int { return cmp.Compare(b.size, a.size) })
				largest = largest[:min(len(largest), most)]
			}
		}
	}
	if root != nil {
		visit(dir, root)
	}
	paths := []string{dir}
	for _, f := range largest {
		paths = append(paths, f.path)
	}
	return paths
}
