// Package safe makes any bytes fit to show on a terminal.
//
// File names, reasons, arguments and file contents come from a task, which may
// want to move the cursor, write the clipboard or hide a word. This package
// drops nothing: whatever a terminal would obey, or a reader could not see,
// becomes a visible escape such as \x1b, \r or \u202e.
package safe

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line, with line feeds and tabs escaped too.
func Line(s string) string { return join(s, "") }

// Block is like [Line], and keeps line feeds and tabs.
func Block(s string) string { return join(s, "\n\t") }

// A Span is a stretch of plain text, or the escape for one character or byte.
type Span struct {
	Text   string
	Escape bool
	// Start and End are the byte offsets of what Text stands for.
	Start, End int
}

// Spans splits one line so that its escapes can be styled. Tabs are kept.
func Spans(s string) iter.Seq[Span] { return spans(s, "\t") }

func join(s, keep string) string {
	var out strings.Builder
	for span := range spans(s, keep) {
		if !span.Escape && len(span.Text) == len(s) {
			return s
		}
		out.WriteString(span.Text)
	}
	return out.String()
}

func spans(s, keep string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := 0
		for i := 0; i < len(s); {
			if b := s[i]; b >= ' ' && b <= '~' || strings.IndexByte(keep, b) >= 0 {
				i++
				continue
			}
			r, size := utf8.DecodeRuneInString(s[i:])
			if size > 1 && !hidden(r, s[:i]) {
				i += size
				continue
			}
			if start < i && !yield(Span{Text: s[start:i], Start: start, End: i}) {
				return
			}
			if !yield(Span{Text: escape(s[i : i+size]), Escape: true, Start: i, End: i + size}) {
				return
			}
			i += size
			start = i
		}
		if start < len(s) {
			yield(Span{Text: s[start:], Start: start, End: len(s)})
		}
	}
}

// hidden reports whether r, which is not ASCII, would be obeyed or go unseen
// after the text before it.
func hidden(r rune, before string) bool {
	if r == '\ufe0e' || r == '\ufe0f' {
		// One of these picks an emoji's look. Anywhere else it only carries data.
		base, _ := utf8.DecodeLastRuneInString(before)
		return base <= unicode.MaxASCII || base == utf8.RuneError || !unicode.In(base, unicode.S, unicode.P)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// escape spells one byte or one character, as both Go and a shell's $'…' read it.
func escape(char string) string {
	if i := strings.Index("\n\r\t", char); i >= 0 {
		return `\` + "nrt"[i:i+1]
	}
	r, _ := utf8.DecodeRuneInString(char)
	switch {
	case len(char) == 1:
		return fmt.Sprintf(`\x%02x`, char[0])
	case r > 0xffff:
		return fmt.Sprintf(`\U%08x`, r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
