package risk

import (
	"strings"
	"unicode/utf8"
)

// Clear returns text without the characters that a reader would not see or a
// terminal would obey, and counts what it took out. Tabs and line ends stay, and
// so do the invisible characters that ordinary emoji and scripts are spelt with.
// A colour or cursor sequence goes whole, and counts as one.
func Clear(text string) (cleared string, removed int) {
	var kept strings.Builder
	var before rune
	from := 0
	for i := 0; i < len(text); {
		if b := text[i]; b >= ' ' && b <= '~' {
			before = rune(b)
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch rest := text[i+size:]; r {
		case blackFlag:
			size += flagTags([]byte(rest[:min(len(rest), 32)]))
		case '\x1b':
			size += sequenceLength(rest)
		}
		after, _ := utf8.DecodeRuneInString(text[i+size:])
		if r == '\f' || r == utf8.RuneError && size == 1 || hidden(before, r, after, false) {
			kept.WriteString(text[from:i])
			from = i + size
			removed++
		} else {
			before = r
		}
		i += size
	}
	if removed == 0 {
		return text, 0
	}
	kept.WriteString(text[from:])
	return kept.String(), removed
}

// sequenceLength measures the control sequence that follows an escape, if one does.
func sequenceLength(text string) int {
	rest, ok := strings.CutPrefix(text, "[")
	if rest = strings.TrimLeft(rest, "0123456789:;<=>?"); !ok || rest == "" || rest[0] < '@' || rest[0] > '~' {
		return 0
	}
	return len(text) - len(rest) + 1
}
