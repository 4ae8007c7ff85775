package netrule

import (
	"errors"
	"net/url"
	"strings"
)

// A pattern is a path's segments. Each is the text around its stars, and nil
// stands for **.
type pattern [][]string

func parsePattern(text string) (pattern, error) {
	if strings.ContainsAny(text, "?#") {
		return nil, errors.New("a query is not matched, so leave it out")
	}
	var p pattern
	for segment := range strings.SplitSeq(text, "/") {
		var pieces []string
		switch {
		case segment == "." || segment == "..":
			return nil, errors.New("a path cannot have . or .. as a segment")
		case segment != "**":
			for piece := range strings.SplitSeq(segment, "*") {
				pieces = append(pieces, unescape(piece))
			}
		}
		p = append(p, pieces)
	}
	return p, nil
}

// surely reports whether path matches, and no server could take it for one that
// lies elsewhere.
func (p pattern) surely(path string) bool {
	_, climbs := loosely(path)
	return !climbs && p.matches(strictly(path))
}

// possibly reports whether some server could take path for one that matches.
func (p pattern) possibly(path string) bool {
	segments, climbs := loosely(path)
	return climbs || p.matches(strictly(path)) || p.loose().matches(segments)
}

func strictly(path string) []string {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		segments[i] = unescape(segment)
	}
	return segments
}

// loosely reads a path as the most lenient server does: decoded again and again,
// in any case, with \ for /, and without empty segments, parameters or final dots.
// It reports whether the path climbs with .., or is too tangled to tell.
func loosely(path string) (segments []string, climbs bool) {
	const rounds = 3
	for range rounds {
		path = unescape(path)
	}
	climbs = unescape(path) != path
	for segment := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(path), `\`, "/"), "/") {
		if end := strings.IndexAny(segment, ";\x00?#"); end >= 0 {
			segment = segment[:end]
		}
		if trimmed := strings.TrimRight(segment, ". \t\r\n"); trimmed != "" {
			segments = append(segments, trimmed)
		} else if strings.Contains(segment, "..") {
			climbs = true
		}
	}
	return segments, climbs
}

// loose returns p as it applies to a path that was read loosely.
func (p pattern) loose() (q pattern) {
	for _, pieces := range p {
		if pieces == nil {
			q = append(q, nil)
			continue
		}
		// A mark that decoding leaves alone keeps the place of each star.
		const star = "\x01"
		segments, _ := loosely(strings.Join(pieces, star))
		for _, segment := range segments {
			q = append(q, strings.Split(segment, star))
		}
	}
	return q
}

// unescape decodes each valid escape, and leaves a stray % as it is.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+3 <= len(text) {
			if b, err := url.PathUnescape(text[i : i+3]); err == nil {
				plain.WriteString(b)
				i += 2
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// matches goes back only to the last **, so it takes no more than quadratic time.
func (p pattern) matches(segments []string) bool {
	retry, retryAt := -1, 0
	for i, j := 0, 0; i < len(p) || j < len(segments); {
		switch {
		case i < len(p) && p[i] == nil:
			i++
			retry, retryAt = i, j
		case i < len(p) && j < len(segments) && fits(p[i], segments[j]):
			i, j = i+1, j+1
		case retry < 0 || retryAt == len(segments):
			return false
		default:
			retryAt++
			i, j = retry, retryAt
		}
	}
	return true
}

func fits(pieces []string, segment string) bool {
	if len(pieces) == 1 {
		return pieces[0] == segment
	}
	rest, ok := strings.CutPrefix(segment, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}
