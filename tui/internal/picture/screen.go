package main

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A screen is a terminal's cells, in reading order.
type screen struct {
	columns, rows int
	cells         []cell
}

// A cell is one character, which may be two columns wide.
type cell struct {
	column, row, width int
	text               string
	style              uv.Style
}

// parse reads a capture: lines of text with SGR sequences, which hold across
// the end of a line.
func parse(capture string, columns int) screen {
	s := screen{columns: columns}
	parser := ansi.NewParser()
	var pen uv.Style
	for line := range strings.Lines(capture) {
		column := 0
		for line != "" {
			text, width, n, _ := ansi.DecodeSequence(line, ansi.NormalState, parser)
			if width > 0 {
				// The decoder parts an ASCII letter from its combining marks.
				text, width = ansi.FirstGraphemeCluster(line, ansi.GraphemeWidth)
				n = len(text)
				s.cells = append(s.cells, cell{column, s.rows, width, text, pen})
				column += width
			} else if ansi.HasCsiPrefix(text) && parser.Command() == 'm' {
				uv.ReadStyle(parser.Params(), &pen)
			}
			line = line[max(n, 1):]
		}
		s.columns = max(s.columns, column)
		s.rows++
	}
	return s
}
