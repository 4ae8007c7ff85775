package conversation

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	escape               = 0x1b
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// longest bounds a line that is followed, and an escape sequence.
	longest = 4096
)

// A Keyboard works out from the operator's keys whether an agent's input box is
// empty. It knows only plain typing and erasing. After any other key the box may
// hold anything, or a dialog may be open, until the agent takes a prompt.
type Keyboard struct {
	// Busy is set during a turn, when Ctrl-C interrupts that and clears nothing.
	Busy bool

	// line was typed since the last Enter, and entered before it.
	line, entered line
	// enters counts those that no prompt has followed. Each may have opened a
	// dialog, taken a completion or begun a second line.
	enters  int
	pasting bool
	// partial is the start of a sequence that the next input will finish.
	partial []byte
}

type line struct {
	text    []byte
	unknown bool
}

func (l line) empty() bool { return len(l.text) == 0 && !l.unknown }

// Clear reports whether the box is known to be empty.
func (k *Keyboard) Clear() bool {
	return k.line.empty() && k.enters == 0 && !k.pasting && len(k.partial) == 0
}

// Took notes that the agent took a prompt. That empties the box only if it came of
// the last Enter, and not of an earlier one whose prompt was queued.
func (k *Keyboard) Took(prompt string) {
	if k.enters == 1 || k.entered.unknown && !k.Busy || !k.entered.unknown && strings.Contains(prompt, strings.TrimSpace(string(k.entered.text))) {
		k.enters = 0
	}
	k.Busy = true
}

// Dropped notes that the agent never read the last line, unless more was typed since.
func (k *Keyboard) Dropped() {
	if k.enters == 1 && k.line.empty() {
		k.enters = 0
	}
}

// Type follows input on its way to the agent.
func (k *Keyboard) Type(input []byte) {
	rest := append(k.partial, input...)
	for k.partial = nil; len(rest) > 0; {
		n := 1
		switch {
		case rest[0] == escape:
			if n = sequence(rest, k.pasting); n == 0 {
				k.partial = bytes.Clone(rest)
				return
			}
			k.special(string(rest[:n]))
		case !k.pasting:
			k.plain(rest[0])
		}
		rest = rest[n:]
	}
}

func (k *Keyboard) plain(key byte) {
	const ctrlC, ctrlU, ctrlW, del = 0x03, 0x15, 0x17, 0x7f
	l := &k.line
	switch {
	case key == '\r' && bytes.HasSuffix(l.text, []byte(`\`)):
		l.unknown = true
	case key == '\r':
		if !l.empty() {
			k.entered, k.line = *l, line{}
			k.enters++
		}
	case key == ctrlC && !k.Busy:
		k.line, k.enters = line{}, 0
	case key == ctrlU:
		l.text = nil
	case key == ctrlW && !bytes.ContainsFunc(l.text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }):
		l.text = nil
	case key == del || key == '\b':
		_, size := utf8.DecodeLastRune(l.text)
		l.text = l.text[:len(l.text)-size]
	case key < ' ' || len(l.text) > longest:
		l.unknown = true
	case key == '!' && len(l.text) == 0:
		l.unknown = true // a shell mode, which erasing may not leave
	default:
		l.text = append(l.text, key)
	}
}

func (k *Keyboard) special(s string) {
	last := s[len(s)-1:]
	control := len(s) > 2 && (s[1] == '[' || s[1] == 'O')
	switch {
	case s == pasteStart || s == pasteEnd:
		k.pasting, k.line.unknown = s == pasteStart, true
	case k.pasting:
	case len(s) > 2 && !control: // the terminal's answer to a query
	case control && s[1] == '[' && (strings.Contains("<>?", s[2:3]) || strings.Contains("IORnt", last)): // the same, the mouse or focus
	case s == "\x1b[5~" || s == "\x1b[6~" || s == "\x1b[Z": // pages, and Shift-Tab for a mode
	case control && strings.Contains("HF", last) && k.line.empty():
	default:
		k.line.unknown = true
	}
}

// sequence returns the length of the escape sequence that input starts with, or 0 if it is unfinished.
func sequence(input []byte, pasting bool) int {
	n := 0
	switch {
	case pasting && bytes.HasPrefix(input, []byte(pasteEnd)):
		return len(pasteEnd)
	case pasting && strings.HasPrefix(pasteEnd, string(input)):
		return 0
	case pasting || len(input) == 1 || input[1] == escape:
		return 1
	case input[1] == '[' || input[1] == 'O':
		if i := bytes.IndexFunc(input[2:], func(r rune) bool { return r < ' ' || r >= '@' }); i >= 0 {
			n = i + 3
		}
	case input[1] == ']' || input[1] == 'P':
		if i := bytes.IndexAny(input[2:], "\a\x1b"); i >= 0 {
			n = min(len(input), i+3+bytes.Count(input[i+2:i+3], []byte{escape}))
		} else {
			n = 2 // it may be a key with Alt, and what was typed next
		}
	default:
		return 2
	}
	if n == 0 && len(input) > longest {
		return 1
	}
	return n
}
