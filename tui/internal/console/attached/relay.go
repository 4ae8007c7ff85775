package attached

import (
	"bytes"

	"agentgate/tui/internal/console/emulator"
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	focusIn, focusOut    = "\x1b[I", "\x1b[O"
)

// A relay passes the operator's bytes on as they are, except where the task has
// put its terminal in another mode than the operator's is in.
type relay struct {
	prefix  byte
	pasting bool
	// held may be the start of a paste's marker, which the next input will tell.
	held []byte
}

// pass returns what the task is to get, and how many bytes of input that used.
// It stops after the prefix, unless that was pasted.
func (r *relay) pass(input []byte, modes emulator.Modes) (out []byte, used int, prefixed bool) {
	rest := append(r.held, input...)
	r.held = nil
	for len(rest) > 0 {
		marker, n := pasteStart, 1
		if r.pasting {
			marker = pasteEnd
		}
		switch {
		case bytes.HasPrefix(rest, []byte(marker)):
			if r.pasting, n = !r.pasting, len(marker); modes.Paste {
				out = append(out, marker...)
			}
		case bytes.HasPrefix([]byte(marker), rest) && (r.pasting || len(rest) > 2): // Esc and Alt-[ are keys
			r.held = rest
			return out, len(input), false
		case r.pasting:
			out = append(out, rest[0])
		case rest[0] == r.prefix:
			return out, len(input) - len(rest) + 1, true
		case bytes.HasPrefix(rest, []byte(focusIn)) || bytes.HasPrefix(rest, []byte(focusOut)):
			if n = len(focusIn); modes.Focus {
				out = append(out, rest[:n]...)
			}
		case modes.CursorKeys && len(rest) > 2 && string(rest[:2]) == "\x1b[" && bytes.ContainsAny(rest[2:3], "ABCDHF"):
			out, n = append(out, '\x1b', 'O', rest[2]), 3
		default:
			out = append(out, rest[0])
		}
		rest = rest[n:]
	}
	return out, len(input), false
}
