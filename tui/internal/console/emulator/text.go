package emulator

import (
	"bytes"
	"unicode/utf8"

	"agentgate/tui/internal/safe"
)

// asText spells the output of a task that has no terminal. Line ends, tabs and
// colours work, and every other control becomes a visible escape. It also
// returns an end that the next write may complete.
func asText(output []byte) (text, partial []byte) {
	for len(output) > 0 {
		plain := bytes.IndexAny(output, "\x1b\r\n")
		if plain < 0 {
			whole := len(output) - partialRune(output)
			return appendVisible(text, output[:whole]), bytes.Clone(output[whole:])
		}
		text, output = appendVisible(text, output[:plain]), output[plain:]

		colour, complete := colourLength(output)
		switch {
		case output[0] == '\n':
			text, output = append(text, "\r\n"...), output[1:]
		case bytes.HasPrefix(output, []byte("\r\n")):
			output = output[1:]
		case string(output) == "\r" || colour > 0 && !complete:
			return text, bytes.Clone(output)
		case colour > 0:
			text, output = append(text, output[:colour]...), output[colour:]
		default:
			text, output = appendVisible(text, output[:1]), output[1:]
		}
	}
	return text, nil
}

// colourLength measures the sequence that sets a colour at the start of output,
// or as much of one as output holds.
func colourLength(output []byte) (n int, complete bool) {
	const longest = 64
	for i, b := range output[:min(len(output), longest)] {
		switch {
		case i < 2 && b == "\x1b["[i], i >= 2 && b >= '0' && b <= ';':
		case i >= 2 && b == 'm':
			return i + 1, true
		default:
			return 0, false
		}
	}
	if len(output) >= longest {
		return 0, false
	}
	return len(output), false
}

func partialRune(text []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if end := text[len(text)-n:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return n
		}
	}
	return 0
}

func appendVisible(text, raw []byte) []byte {
	for span := range safe.Spans(string(raw)) {
		if span.Escape {
			text = append(text, "\x1b[7m"+span.Text+"\x1b[27m"...)
		} else {
			text = append(text, span.Text...)
		}
	}
	return text
}

// showDirections makes the characters that reorder text visible. The emulator
// would drop them without a trace.
func showDirections(output []byte) []byte {
	if !bytes.Contains(output, []byte("\xe2\x80")) && !bytes.Contains(output, []byte("\xe2\x81")) {
		return output
	}
	for _, r := range "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069" {
		if raw := []byte(string(r)); bytes.Contains(output, raw) {
			output = bytes.ReplaceAll(output, raw, appendVisible(nil, raw))
		}
	}
	return output
}
