package snapshot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// objectStores returns a repository's objects, and copies of the alternate
// stores that it borrows from, which are out of a task's sight.
func (s *scanner) objectStores(r *repository, git place) []*node {
	if r.path != "" && r.CommonDir == s.Project.CommonDir {
		// A linked worktree within the project needs no second copy.
		up := strings.Repeat("../", strings.Count(r.path, "/")+3)
		return []*node{madeFolder("objects", alternatesNode(up+".git/objects\n"))}
	}
	stores := withAlternates(nil, filepath.Join(r.CommonDir, "objects"))
	if len(stores) == 0 {
		return []*node{madeFolder("objects")}
	}
	var list strings.Builder
	var copies []*node
	for i, dir := range stores[1:] {
		name := strconv.Itoa(i)
		fmt.Fprintf(&list, "../alternates/%s\n", name)
		copies = append(copies, madeFolder(name, s.objects(dir, git.below("alternates").below(name))...))
	}
	own := s.objects(stores[0], git.below("objects"))
	if len(copies) == 0 {
		return []*node{madeFolder("objects", own...)}
	}
	return []*node{madeFolder("objects", append(own, alternatesNode(list.String()))...), madeFolder("alternates", copies...)}
}

func alternatesNode(list string) *node {
	return madeFolder("info", madeFile("alternates", []byte(list)))
}

// objects takes only what is named like an object or a pack, since an alternate
// can be any folder at all.
func (s *scanner) objects(dir string, p place) []*node {
	p.only = func(path string, folder bool) bool {
		_, name := split(path)
		return !folder && (len(name) >= 38 && isHex(name) || strings.HasPrefix(name, "pack-") || strings.HasPrefix(name, "loose-"))
	}
	var nodes []*node
	for _, name := range listNames(dir) {
		if len(name) == 2 && isHex(name) || name == "pack" {
			nodes = append(nodes, s.borrow(filepath.Join(dir, name), p.below(name)))
		}
	}
	return nodes
}

func isHex(name string) bool { return strings.Trim(name, "0123456789abcdef") == "" }

// withAlternates adds to stores the real path of dir, and of all that it borrows from.
func withAlternates(stores []string, dir string) []string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || slices.Contains(stores, dir) {
		return stores
	}
	stores = append(stores, dir)
	for line := range strings.Lines(string(readRules(unix.AT_FDCWD, filepath.Join(dir, "info", "alternates")))) {
		line = strings.TrimSuffix(line, "\n")
		if unquoted, err := strconv.Unquote(line); err == nil {
			line = unquoted
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		stores = withAlternates(stores, line)
	}
	return stores
}
