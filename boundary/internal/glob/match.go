package glob

import (
	"path"
	"slices"
	"strings"
)

// A List is patterns in order. The last one that matches a path decides.
type List []Pattern

// Match returns the index of the pattern that puts name in the list, or -1.
func (l List) Match(name string) int {
	var has sieve
	has.add(name)
	// Exceptions are looked at only for the few paths that something matches.
	for i := len(l) - 1; i >= 0; i-- {
		if l[i].Except || !l[i].matches(name, &has) {
			continue
		}
		for j := i + 1; j < len(l); j++ {
			if l[j].Except && l[j].matches(name, &has) {
				return -1
			}
		}
		return i
	}
	return -1
}

// Some reports whether a path below folder might be in the list.
func (l List) Some(folder string) bool { return l.might(folder, false) }

// All reports whether every path below folder is surely in the list.
func (l List) All(folder string) bool {
	var has sieve
	has.add(folder)
	for i := len(l) - 1; i >= 0; i-- {
		if !l[i].Except && l[i].covers(folder, &has) {
			return !l[i+1:].might(folder, true)
		}
	}
	return false
}

// might reports whether a pattern of the given sense could decide a path
// below folder.
func (l List) might(folder string, except bool) bool {
	var has sieve
	has.add(folder)
	for i := len(l) - 1; i >= 0; i-- {
		if l[i].Except == except && l[i].reaches(folder) {
			return true
		}
		if l[i].Except != except && l[i].covers(folder, &has) {
			return false
		}
	}
	return false
}

// A sieve has a bit for each pair of adjacent bytes in a text. Comparing two
// turns nearly every path away from a pattern before it is split.
type sieve [4]uint64

func (s *sieve) add(text string) {
	for i := 1; i < len(text); i++ {
		bit := text[i-1]*37 + text[i]
		s[bit/64] |= 1 << (bit % 64)
	}
}

func (s *sieve) holds(t *sieve) bool { return t[0]&^s[0]|t[1]&^s[1]|t[2]&^s[2]|t[3]&^s[3] == 0 }

func (p *Pattern) matches(name string, has *sieve) bool {
	for i := range p.forms {
		if f := &p.forms[i]; has.holds(&f.needs) && matchStart(f.segments, name) {
			return true
		}
	}
	return false
}

func (p *Pattern) covers(folder string, has *sieve) bool {
	for i := range p.forms {
		f := &p.forms[i]
		segments := f.segments
		if last := len(segments) - 1; segments[last] == "*" {
			segments = segments[:last]
		}
		if has.holds(&f.needs) && matchStart(segments, folder) {
			return true
		}
	}
	return false
}

func (p *Pattern) reaches(folder string) bool {
	return slices.ContainsFunc(p.forms, func(f form) bool {
		rest := folder
		for _, s := range f.segments {
			if s == anyFolders || rest == "" {
				break
			}
			var name string
			if name, rest, _ = strings.Cut(rest, "/"); !matchName(s, name) {
				return false
			}
		}
		return true
	})
}

// matchStart reports whether segments match name or a folder above it. It
// goes back only to the last "**", so no pattern makes it slow.
func matchStart(segments []string, name string) bool {
	retry, retryName := -1, ""
	for i := 0; i < len(segments); {
		if segments[i] == anyFolders {
			i++
			retry, retryName = i, name
			continue
		}
		if name == "" {
			return false
		}
		first, rest, _ := strings.Cut(name, "/")
		switch {
		case matchName(segments[i], first):
			i, name = i+1, rest
		case retry < 0:
			return false
		default:
			_, retryName, _ = strings.Cut(retryName, "/")
			i, name = retry, retryName
		}
	}
	return true
}

func matchName(segment, name string) bool {
	if segment == "*" {
		return true
	}
	ok, _ := path.Match(segment, name) // Parse has checked the syntax
	return ok
}

// Within reports whether l surely holds every path that p matches.
func (p *Pattern) Within(l List) bool {
	return !slices.ContainsFunc(p.forms, func(f form) bool {
		for i := len(l) - 1; i >= 0 && !l[i].Except; i-- {
			if slices.ContainsFunc(l[i].forms, func(outer form) bool { return includes(outer.segments, f.segments) }) {
				return false
			}
		}
		return true
	})
}

// includes is matchStart with a pattern in place of the name.
func includes(outer, inner []string) bool {
	retry, retryAt := -1, 0
	for i, j := 0, 0; i < len(outer); {
		switch {
		case outer[i] == anyFolders:
			i++
			retry, retryAt = i, j
		case j == len(inner):
			return false
		case outer[i] == "*" && i == len(outer)-1,
			inner[j] != anyFolders && (outer[i] == inner[j] || outer[i] == "*"),
			!strings.ContainsAny(inner[j], special) && matchName(outer[i], inner[j]):
			i, j = i+1, j+1
		case retry < 0:
			return false
		default:
			retryAt++
			i, j = retry, retryAt
		}
	}
	return true
}
