package land

import (
	"iter"
	"path"
	"strings"
	"unicode"

	"agentgate/runner"
)

// tempPrefix begins the name of everything that an apply keeps in the project
// while it runs.
const tempPrefix = ".agentgate~"

// checkPath refuses a path that leaves the project or is not the task's to write.
func checkPath(p string) error {
	for name := range strings.SplitSeq(p, "/") {
		switch {
		case name == "" || name == "." || name == ".." || strings.Contains(name, "\x00"):
			return runner.Invalid.Errorf("%q is not a path inside the project", p).WithHint("deny the proposal")
		case isGitName(name) || strings.HasPrefix(name, tempPrefix):
			return runner.Invalid.Errorf("%s is never applied: the name %s is reserved", p, name).
				WithHint("approve the other files with --only")
		}
	}
	return nil
}

// isGitName reports whether some file system takes name for .git. HFS+ skips
// format characters, and FAT and NTFS drop final dots and have short names.
func isGitName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, strings.TrimRight(name, ". "))
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// parents yields the folders that hold p, outermost first, without the root.
func parents(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(p) {
			if p[i] == '/' && !yield(p[:i]) {
				return
			}
		}
	}
}

// A pathSet is a set of paths in the project.
type pathSet map[string]bool

// addParents adds the folders that hold p.
func (s pathSet) addParents(p string) {
	for parent := range parents(p) {
		s[parent] = true
	}
}

// nearestOutside returns the innermost folder of p that is not in s.
func (s pathSet) nearestOutside(p string) string {
	for p = path.Dir(p); s[p]; {
		p = path.Dir(p)
	}
	return p
}
