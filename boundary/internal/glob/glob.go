// Package glob matches the paths of a project against patterns in the manner
// of .gitignore, and says which folders a walk can skip.
//
// A pattern without a slash matches at any depth. One that matches a folder
// covers all below it, and one that ends in a slash matches only folders.
// Paths are clean, relative and separated by slashes.
package glob

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	maxLength       = 1024
	maxAlternatives = 64
	anyFolders      = "**"
	special         = `*?[\`
)

// A Pattern is one entry of a [List].
type Pattern struct {
	// Text is the pattern as it was written.
	Text string
	// Except is set for a pattern that starts with "!".
	Except bool
	forms  []form
}

// A form is a pattern with its braces expanded.
type form struct {
	segments []string
	// needs comes from the text that every matching path holds.
	needs sieve
}

// Parse compiles a pattern.
func Parse(text string) (Pattern, error) {
	body, except := strings.CutPrefix(text, "!")
	switch {
	case len(body) > maxLength:
		return Pattern{}, fmt.Errorf("it is longer than %d bytes", maxLength)
	case strings.TrimSpace(body) != body:
		return Pattern{}, errors.New("it starts or ends with a space")
	case strings.HasPrefix(body, "~/"):
		return Pattern{}, errors.New("it names the home folder, and patterns are relative to the project")
	}
	bodies, err := expand(body)
	if err != nil {
		return Pattern{}, err
	}
	p := Pattern{Text: text, Except: except}
	for _, body := range bodies {
		f, err := parseForm(body)
		if err != nil {
			return Pattern{}, err
		}
		p.forms = append(p.forms, f)
	}
	return p, nil
}

func parseForm(body string) (form, error) {
	if body == "." || body == "./" || body == "/" {
		body = "*"
	}
	body, folderOnly := strings.CutSuffix(body, "/")
	var f form
	if !strings.Contains(body, "/") {
		f.segments = []string{anyFolders}
	}
	for s := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(body, "./"), "/"), "/") {
		if s == "" || s == "." || s == ".." {
			return form{}, errors.New(`it has an empty, "." or ".." part, and patterns are relative to the project`)
		}
		if hasBackslashSeparator(s) {
			return form{}, errors.New("folders are separated by /, and a backslash only escapes a special character")
		}
		if strings.Contains(s, "[[:") {
			return form{}, errors.New("named classes are not supported: write a range, such as [a-z]")
		}
		s = respellClasses(s)
		if _, err := path.Match(s, ""); err != nil {
			return form{}, errors.New("a [ is not closed, or its range is not valid")
		}
		f.segments = append(f.segments, s)
		if !strings.ContainsAny(s, `[\`) {
			for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '*' || r == '?' }) {
				f.needs.add(run)
			}
		}
	}
	// As a match covers all below it, "a/**" and "a/" both come to "a/*".
	if last := len(f.segments) - 1; f.segments[last] == anyFolders {
		f.segments[last] = "*"
	}
	if folderOnly {
		f.segments = append(f.segments, "*")
	}
	f.segments = slices.CompactFunc(f.segments, func(a, b string) bool { return a == anyFolders && b == anyFolders })
	return f, nil
}

// hasBackslashSeparator spots a Windows path, which would otherwise be taken
// for escapes and match nothing.
func hasBackslashSeparator(s string) bool {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			if i++; i == len(s) || !strings.ContainsRune(`*?[]{}\!,#~ -^`, rune(s[i])) || strings.HasPrefix(s[i:], "**") {
				return true
			}
		}
	}
	return false
}

// respellClasses writes "[!a]", "[a-]" and "[-a]" as path.Match wants them.
func respellClasses(s string) string {
	if !strings.Contains(s, "[") {
		return s
	}
	var out []byte
	first := -1 // the index of the open class's first member
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\\' && i+1 < len(s):
			out = append(out, c)
			i++
			c = s[i]
		case first < 0 && c == '[':
			first = i + 1
		case i == first && s[i-1] == '[' && (c == '!' || c == '^'):
			c, first = '^', i+1
		case first >= 0 && c == '-' && (i == first || strings.HasPrefix(s[i+1:], "]")):
			out = append(out, '\\')
		case c == ']':
			first = -1
		}
		out = append(out, c)
	}
	return string(out)
}

// expand turns "{a,b}c" into "ac" and "bc".
func expand(text string) ([]string, error) {
	var cuts []int
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			var all []string
			for n := 1; n < len(cuts); n++ {
				some, err := expand(text[:cuts[0]] + text[cuts[n-1]+1:cuts[n]] + text[i+1:])
				if err != nil {
					return nil, err
				}
				if all = append(all, some...); len(all) > maxAlternatives {
					return nil, fmt.Errorf("its braces give more than %d alternatives", maxAlternatives)
				}
			}
			return all, nil
		}
	}
	if depth > 0 {
		return nil, errors.New("a { is not closed")
	}
	return []string{text}, nil
}

// Escape returns the pattern that matches just this path, and all below it.
func Escape(name string) string {
	var b strings.Builder
	if !strings.Contains(name, "/") || strings.ContainsAny(name[:1], "!~ ") {
		b.WriteByte('/')
	}
	for i, r := range name {
		switch {
		case r < ' ' || r == '\ufffd' || r == 0x7f || i+len(string(r)) == len(name) && strings.TrimSpace(string(r)) == "":
			b.WriteByte('?') // a policy file cannot hold it here
		case strings.ContainsRune(special+"{}", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
