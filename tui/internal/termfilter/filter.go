// Package termfilter lets a task draw on the operator's terminal, and do
// nothing else to it.
//
// Text, colours, cursor movement, erasing and the usual modes pass. Anything
// that reaches beyond the screen is refused: the clipboard, images, window
// operations, device strings and C1 controls. What is refused shows as visible
// escapes. Only the queries, titles and links that ordinary programs send all the
// time are dropped without a mark, so the terminal never answers a task.
//
// A sequence is written whole or not at all, however the stream is cut into
// writes. Modes are remembered, and put back at the end.
package termfilter

import (
	"bytes"
	"io"

	"agentgate/tui/internal/safe"
)

// A Filter writes what is allowed of a stream to a terminal. It is not safe for
// concurrent use.
type Filter struct {
	terminal io.Writer
	// held is the start of a sequence or character, at most maxString bytes.
	held  []byte
	out   []byte
	modes modes
	// midLine is set when text stands before the cursor.
	midLine bool
}

// New returns a filter in front of terminal.
func New(terminal io.Writer) *Filter { return &Filter{terminal: terminal, modes: newModes()} }

// Write implements [io.Writer]. It holds back an unfinished sequence.
func (f *Filter) Write(p []byte) (int, error) {
	data := p
	if len(f.held) > 0 {
		data = append(f.held, p...)
	}
	f.held = bytes.Clone(f.filter(data))
	if err := f.flush(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close shows what was held back, and undoes the modes that the stream left set.
func (f *Filter) Close() error {
	f.show(f.held)
	f.held = nil
	f.out = append(f.out, f.modes.undo(everyMode)...)
	return f.flush()
}

// FullScreen reports whether the stream is on the alternate screen.
func (f *Filter) FullScreen() bool { return f.modes.undos[alternateScreen] != "" }

// MidLine reports whether the stream's last line is unfinished.
func (f *Filter) MidLine() bool { return f.midLine }

// Interrupt returns what to write before a line that is not the stream's, for it
// to stand alone and be legible.
func (f *Filter) Interrupt() string {
	lead := f.modes.undo(textModes)
	if f.midLine {
		lead += "\r\n"
	}
	f.midLine = false
	return lead
}

// filter consumes data, and returns the unfinished token at its end.
func (f *Filter) filter(data []byte) []byte {
	for len(data) > 0 {
		kind, n := scan(data)
		token := data[:n]
		switch kind {
		case unfinished:
			return data
		case text:
			f.out = append(f.out, token...)
			// A carriage return finishes no line: what stands on it is still there.
			if drawn := bytes.TrimRight(token, "\r\a"); len(drawn) > 0 {
				f.midLine = drawn[len(drawn)-1] != '\n'
			}
		case malformed:
			f.show(token)
		case control:
			switch judge(string(token), f.modes) {
			case pass:
				f.out = append(f.out, token...)
			case refuse:
				f.show(token)
			case drop:
			}
		}
		data = data[n:]
	}
	return nil
}

func (f *Filter) show(token []byte) {
	if len(token) > 0 {
		f.out, f.midLine = append(f.out, safe.Line(string(token))...), true
	}
}

func (f *Filter) flush() error {
	if len(f.out) == 0 {
		return nil
	}
	_, err := f.terminal.Write(f.out)
	f.out = f.out[:0]
	return err
}
