package snapshot

import "strings"

// Both matchers go back only to the latest star, so no pattern can make them slow.

// isDeep reports whether an element of a pattern stands for any number of folders.
func isDeep(element string) bool { return len(element) >= 2 && strings.Trim(element, "*") == "" }

// splitElements cuts a pattern at each slash, escaped or not, that is in no set.
func splitElements(pattern string) (elements []string) {
	start := 0
	for i := 0; i < len(pattern); {
		width, _ := matchByte(pattern[i:], '/')
		if width == 0 {
			break // a malformed set, so the pattern matches nothing
		}
		if term := pattern[i:min(i+width, len(pattern))]; term == "/" || term == `\/` {
			elements, start = append(elements, pattern[start:i]), i+width
		}
		i += width
	}
	return append(elements, pattern[start:])
}

func matchPath(pattern, path []string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for p < len(pattern) || n < len(path) {
		switch {
		case p < len(pattern) && isDeep(pattern[p]):
			p++
			star, resume = p, n
		case p < len(pattern) && n < len(path) && matchName(pattern[p], path[n]):
			p, n = p+1, n+1
		case star >= 0 && resume < len(path):
			resume++
			p, n = star, resume
		default:
			return false
		}
	}
	return true
}

// matchName works on bytes, as git does.
func matchName(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for p < len(pattern) || n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, resume = p, n
			continue
		}
		if p < len(pattern) && n < len(name) {
			if width, ok := matchByte(pattern[p:], name[n]); ok {
				p, n = p+width, n+1
				continue
			}
		}
		if star < 0 || resume == len(name) {
			return false
		}
		resume++
		p, n = star, resume
	}
	return true
}

// matchByte matches c against the first term of pattern, and returns the term's width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch pattern[0] {
	case '?':
		return 1, true
	case '\\':
		return 2, len(pattern) > 1 && pattern[1] == c
	case '[':
		return matchSet(pattern, c)
	}
	return 1, pattern[0] == c
}

// matchSet matches nothing if the set is malformed.
func matchSet(pattern string, c byte) (width int, ok bool) {
	rest := pattern[1:]
	negated := rest != "" && (rest[0] == '!' || rest[0] == '^')
	if negated {
		rest = rest[1:]
	}
	next := func() (b byte) {
		if len(rest) > 1 && rest[0] == '\\' {
			rest = rest[1:]
		}
		b, rest = rest[0], rest[1:]
		return b
	}
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			return len(pattern) - len(rest) + 1, ok != negated
		}
		if term, after, closed := strings.Cut(rest, "]"); closed && len(term) > 2 && strings.HasPrefix(term, "[:") && strings.HasSuffix(term, ":") {
			ranges := classRanges(term[2 : len(term)-1])
			if ranges == "" {
				return 0, false
			}
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= c && c <= ranges[1]
			}
			rest = after
			continue
		}
		low := next()
		ok = ok || low == c
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			rest = rest[1:]
			high := next()
			ok = ok || low <= c && c <= high
		}
	}
	return 0, false
}

// classRanges returns the first and last byte of each range in a POSIX class.
func classRanges(class string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[class]
}
