package diffview

import (
	"context"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview/syntax"
)

// A tint is the colouring of one line.
type tint struct {
	syntax []syntax.Span
	words  []extent
}

// A block is the lines that are tinted together.
type block struct {
	file   int
	side   side
	number int
}

const (
	blockLines = 256
	// A block within this many bytes of the start is lexed from there, which is
	// exact. A later one is lexed from what looks like the start of a declaration.
	exactBytes = 32 << 10
	// margin is how many lines around a block the lexer may see.
	margin = 100
)

// tintBlock colours a block's lines.
func tintBlock(ctx context.Context, f store.File, c *content, b block) []tint {
	t := c.texts[b.side]
	from := b.number * blockLines
	to := min(from+blockLines, t.lines())
	start := 0
	if t.starts[from] > exactBytes {
		start = t.restart(from)
	}
	lines := make([]string, min(to+margin, t.lines())-start)
	for i := range lines {
		lines[i] = t.line(start + i)
	}
	spans := syntax.Detect(string(f.Path), t.line(0)).Colour(ctx, lines)

	words := changedWords(c, f.Hunks, b.side, from, to)
	tints := make([]tint, to-from)
	for i := range tints {
		tints[i] = tint{spans[from-start+i], words[from+i]}
	}
	return tints
}

// restart returns a line at or above line n that is probably outside any string
// or comment: one that is not indented and follows a blank one.
func (t *text) restart(n int) int {
	for i := n; i > max(0, n-margin); i-- {
		if line := t.line(i); t.line(i-1) == "" && line != "" && line[0] > ' ' {
			return i
		}
	}
	return n
}
