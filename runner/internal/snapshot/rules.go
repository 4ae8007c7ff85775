package snapshot

import (
	"bytes"
	"slices"
	"strings"
)

const ignoreFile = ".gitignore"

// ignoreRules are the patterns of one file, as gitignore(5) describes them, over
// those that they outrank. Nil is no rules. They are matched here because `git
// check-ignore` refuses any path beyond a link or inside a submodule, and
// because a scan has to know before it enters a folder.
type ignoreRules struct {
	outer    *ignoreRules
	base     string // the folder that they apply to, with its slash
	patterns []ignorePattern
}

type ignorePattern struct {
	// Either name matches a last element, or elements match a path from the base.
	name     string
	elements []string

	negated, foldersOnly bool
}

// extend returns r under the rules in text, which apply within folder.
func (r *ignoreRules) extend(folder string, text []byte) *ignoreRules {
	inner := &ignoreRules{outer: r, base: join(folder, "")}
	for line := range strings.SplitSeq(string(trimBOM(text)), "\n") {
		if p, ok := parsePattern(line); ok {
			inner.patterns = append(inner.patterns, p)
		}
	}
	return inner
}

func trimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\xef\xbb\xbf")) }

func parsePattern(line string) (p ignorePattern, ok bool) {
	line = trimSpaces(strings.TrimSuffix(line, "\r"))
	if line == "" || line[0] == '#' {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.foldersOnly = strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		p.name = line
		return p, line != ""
	}
	p.elements = splitElements(strings.TrimPrefix(line, "/"))
	if last := len(p.elements) - 1; isDeep(p.elements[last]) {
		p.elements = slices.Insert(p.elements, last, "*") // what is inside, and not the folder itself
	}
	return p, true
}

// trimSpaces drops the spaces at the end that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// ignores judges a path by itself: the caller minds the folders above it.
func (r *ignoreRules) ignores(path string, folder bool) bool {
	_, name := split(path)
	for ; r != nil; r = r.outer {
		var elements []string
		for _, p := range slices.Backward(r.patterns) {
			if p.foldersOnly && !folder {
				continue
			}
			if p.elements != nil && elements == nil {
				elements = strings.Split(path[len(r.base):], "/")
			}
			if p.elements == nil && matchName(p.name, name) || p.elements != nil && matchPath(p.elements, elements) {
				return !p.negated
			}
		}
	}
	return false
}
