package cli

import (
	"bytes"
	"context"

	"agentgate/store"
)

// A margin prints a program's recorded output, escaped, with a prefix on every
// line so that none can pass for one of ours.
type margin struct {
	app    *app
	prefix string
	// fromTerminal is set when the output passed through a terminal, which put
	// a carriage return before each line feed.
	fromTerminal bool
	unfinished   []byte
}

func (m *margin) add(data []byte) {
	for line := range bytes.Lines(data) {
		text, ended := bytes.CutSuffix(line, []byte("\n"))
		m.unfinished = append(m.unfinished, text...)
		if ended {
			if m.fromTerminal {
				m.unfinished = bytes.TrimSuffix(m.unfinished, []byte("\r"))
			}
			m.printLine()
		}
	}
}

// flush prints the last line if it has no line feed.
func (m *margin) flush() {
	if len(m.unfinished) > 0 {
		m.printLine()
	}
}

func (m *margin) printLine() {
	m.app.printf("%s%s", m.app.ink.paint(faint, m.prefix), m.app.ink.quote(plain, string(m.unfinished)))
	m.unfinished = m.unfinished[:0]
}

// printContent prints stored output behind a margin.
func (a *app) printContent(ctx context.Context, prefix string, from store.ContentReader, d store.Digest) error {
	data, err := store.ReadContent(ctx, from, d)
	if err != nil {
		return err
	}
	m := margin{app: a, prefix: prefix}
	m.add(data)
	m.flush()
	return nil
}
