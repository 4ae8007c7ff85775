package termfilter

import (
	"maps"
	"slices"
	"strings"
)

// A mode is a setting of the terminal that outlasts the sequence that made it.
// Modes are undone in order of their names.
type mode string

// The alternate screen is left first: that restores a cursor, and with it a
// style and character sets that may need undoing too.
const (
	alternateScreen mode = "!alternate screen"
	cursorShape     mode = "cursor shape"
	firstCharset    mode = "first charset"
	insert          mode = "insert"
	keypad          mode = "keypad"
	margins         mode = "margins"
	secondCharset   mode = "second charset"
	shift           mode = "shift"
	style           mode = "style"
)

// modes remembers how the terminal differs from how we found it.
type modes struct {
	// undos maps each mode that is set to the sequence that undoes it.
	undos map[mode]string
	// saved holds the text modes that were ever saved with the cursor. Restoring
	// the cursor brings them back, whatever was reset in between.
	saved map[mode]string
}

func newModes() modes { return modes{undos: map[mode]string{}, saved: map[mode]string{}} }

func (m modes) saveCursor() ruling {
	for which, undo := range m.undos {
		if textModes(which) {
			m.saved[which] = undo
		}
	}
	return pass
}

// set notes that sequence sets a mode, and that undo puts it back.
func (m modes) set(which mode, sequence, undo string) ruling {
	if sequence == undo {
		delete(m.undos, which)
	} else {
		m.undos[which] = undo
	}
	return pass
}

// setPrivate rules on turning DEC private modes on or off. They stand or fall
// together, since a sequence is never rewritten.
func (m modes) setPrivate(numbers []string, on bool) ruling {
	result := pass
	for _, number := range numbers {
		switch privateRuling(number) {
		case refuse:
			return refuse
		case drop:
			result = drop
		case pass:
		}
	}
	if result == drop {
		return drop
	}
	for _, number := range numbers {
		which, usuallyOn, undo := mode("?"+number), false, "\x1b[?"+number+"l"
		switch number {
		case "7", "25":
			usuallyOn, undo = true, "\x1b[?"+number+"h"
		case "47", "1047", "1049":
			which = alternateScreen
			m.saveCursor()
		}
		if on == usuallyOn {
			delete(m.undos, which)
		} else {
			m.undos[which] = undo
		}
	}
	return pass
}

func privateRuling(number string) ruling {
	switch number {
	case "1", "5", "7", "12", "25", // cursor keys, reverse video, wrapping, the cursor
		"47", "1047", "1049", // the alternate screen
		"1000", "1002", "1003", "1004", "1005", "1006", "1015", // mouse and focus
		"2004", "2026": // bracketed paste, synchronised output
		return pass
	case "3", "4", "6", "69", "1034", "1048", "2027", "7727", "8452", // sent by ordinary programs, which do without
		"1007", "1016", "2031", "2048", "9001": // reports that the terminal would send
		return drop
	}
	return refuse
}

func everyMode(mode) bool { return true }

// textModes are those that can make text illegible.
func textModes(which mode) bool { return which == style || which == firstCharset || which == shift }

// undo returns the sequences that put the picked modes back, and forgets them.
func (m modes) undo(pick func(mode) bool) string {
	var out strings.Builder
	maps.Copy(m.undos, m.saved)
	for _, which := range slices.Sorted(maps.Keys(m.undos)) {
		if pick(which) {
			out.WriteString(m.undos[which])
			delete(m.undos, which)
		}
	}
	return out.String()
}
