package risk

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	byteOrderMark = "\ufeff"
	misleads      = "so it may not read as it looks."
)

func hiddenInName(what, name string) string {
	if i := strings.IndexAny(name, "\t\n\f\r"); i >= 0 {
		return fmt.Sprintf("%s holds %s, %s", what, describe(rune(name[i])), misleads)
	}
	return hiddenMessage(what, []byte(name))
}

func hiddenInLines(f File) string {
	for i, line := range f.AddedLines {
		if i == 0 && (f.After == nil || bytes.HasPrefix(f.After, line)) {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if message := hiddenMessage("An added line", line); message != "" {
			return message
		}
	}
	return ""
}

// hiddenMessage names the first character of text that a reader would not see
// or a terminal would obey, or returns "".
func hiddenMessage(what string, text []byte) string {
	var before rune
	for len(text) > 0 {
		if b := text[0]; b >= ' ' && b <= '~' {
			before, text = rune(b), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		if size == 1 && text[0] <= 0x9f {
			r = rune(text[0]) // a terminal may obey a bare C1 byte
		}
		if r == blackFlag {
			size += flagTags(text[size:])
		}
		text = text[size:]
		after, _ := utf8.DecodeRune(text)
		if hidden(before, r, after, len(text) == 0) {
			return fmt.Sprintf("%s holds %s, %s", what, describe(r), misleads)
		}
		before = r
	}
	return ""
}

// hidden judges r between its neighbours, since some invisible characters are
// part of ordinary emoji and scripts.
func hidden(before, r, after rune, last bool) bool {
	switch {
	case r == '\t' || r == '\n' || r == '\f':
		return false
	case r == '\r':
		return !last && after != '\n'
	case r == '\u200c' || r == '\u200d': // joiners
		return !joins(before)
	case r == '\u200e' || r == '\u200f' || r == '\u061c': // marks, which reorder nothing by force
		return !rightToLeft(before) && !rightToLeft(after)
	case unicode.Is(unicode.Variation_Selector, r): // a run of them can spell a message
		keycap := after == '\u20e3'
		return before <= unicode.MaxASCII && !keycap || unicode.Is(unicode.Variation_Selector, before)
	case unicode.Is(unicode.Prepended_Concatenation_Mark, r): // these are drawn
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}

// joins reports whether a joiner after r can change how r is drawn.
func joins(r rune) bool {
	const firstJoiningScript = 0x600
	return r >= firstJoiningScript && r != utf8.RuneError && unicode.In(r, unicode.L, unicode.M, unicode.S)
}

func rightToLeft(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

const blackFlag = '\U0001f3f4'

// flagTags returns the length of the few tags that turn a black flag into a
// region's, if text starts with them.
func flagTags(text []byte) int {
	const tagSize, cancelTag = 4, '\U000e007f'
	for n := 0; n <= 6*tagSize; n += tagSize {
		switch r, _ := utf8.DecodeRune(text[n:]); {
		case r == cancelTag && n > 0:
			return n + tagSize
		case r < '\U000e0030' || r > '\U000e007a':
			return 0
		}
	}
	return 0
}

func describe(r rune) string {
	kind := "an invisible character"
	if unicode.Is(unicode.Bidi_Control, r) {
		kind = "a character that changes the direction of text"
	} else if unicode.IsControl(r) {
		kind = "a control character"
	}
	return fmt.Sprintf("%s (%U)", kind, r)
}
