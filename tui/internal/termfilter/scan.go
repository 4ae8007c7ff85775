package termfilter

import (
	"unicode/utf8"

	"agentgate/tui/internal/safe"
)

const (
	bel      = 0x07
	shiftOut = 0x0e
	shiftIn  = 0x0f
	esc      = 0x1b

	// A sequence that runs past its limit is malformed, which bounds both memory
	// and how much output an unfinished one can hold up.
	maxSequence = 128
	maxString   = 2048
)

// A kind sorts the tokens of a stream.
type kind int

const (
	text       kind = iota // characters, and the controls that lay them out
	control                // a whole sequence, to be judged
	malformed              // a byte or character to show; what follows is scanned afresh
	unfinished             // more bytes are needed to tell
)

// scan returns the kind and length of the token that data begins with.
func scan(data []byte) (kind, int) {
	n := 0
	for n < len(data) && (data[n] >= ' ' && data[n] <= '~' || data[n] >= bel && data[n] <= '\r') {
		n++
	}
	switch {
	case n > 0:
		return text, n
	case data[0] == esc:
		return scanEscape(data)
	case data[0] == shiftOut || data[0] == shiftIn:
		return control, 1
	case !utf8.FullRune(data):
		return unfinished, 0
	}
	r, size := utf8.DecodeRune(data)
	// Joiners and emoji selectors shape real text, and a program that draws a
	// screen has counted them as taking no room.
	if char := string(data[:size]); safe.Line(char) == char || r == '\u200c' || r == '\u200d' || r == '\ufe0e' || r == '\ufe0f' {
		return text, size
	}
	return malformed, size
}

func scanEscape(data []byte) (kind, int) {
	if len(data) == 1 {
		return unfinished, 0
	}
	switch data[1] {
	case '[':
		return scanToFinal(data, 2, '@')
	case ']', 'P', 'X', '^', '_':
		return scanString(data)
	}
	return scanToFinal(data, 1, '0')
}

// scanToFinal finds the byte that ends a sequence: the first from lowestFinal up.
func scanToFinal(data []byte, start int, lowestFinal byte) (kind, int) {
	for i := start; i < len(data); i++ {
		switch b := data[i]; {
		case i >= maxSequence || b < ' ' || b > '~':
			return malformed, 1
		case b >= lowestFinal:
			return control, i + 1
		}
	}
	return unfinished, 0
}

// scanString finds the end of a sequence that carries text, such as a title.
func scanString(data []byte) (kind, int) {
	for i := 2; i < len(data); i++ {
		switch b := data[i]; {
		case i >= maxString-1:
			return malformed, 1
		case b == bel:
			return control, i + 1
		case b == esc && i+1 == len(data):
			return unfinished, 0
		case b == esc && data[i+1] == '\\':
			return control, i + 2
		case b < ' ':
			return malformed, 1
		}
	}
	return unfinished, 0
}
