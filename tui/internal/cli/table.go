package cli

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentgate/tui/internal/words"
)

// printTable aligns rows of escaped cells. The last column is left ragged.
func (a *app) printTable(indent string, rows [][]string) {
	// One long cell should not push every other row off the screen.
	const widest = 48
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			if width := ansi.StringWidth(cell); width <= widest {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		for len(row) > 1 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		line := indent
		for i, cell := range row[:len(row)-1] {
			line += cell + strings.Repeat(" ", max(widths[i]-ansi.StringWidth(cell), 0)+2)
		}
		a.printf("%s", line+row[len(row)-1])
	}
}

func (a *app) headings(names ...string) []string {
	for i, name := range names {
		names[i] = a.ink.paint(bold, name)
	}
	return names
}

func (a *app) printFacts(indent string, facts []words.Fact) {
	rows := make([][]string, len(facts))
	for i, fact := range facts {
		rows[i] = []string{a.ink.paint(faint, fact.Label), fact.Text}
	}
	a.printTable(indent, rows)
}

// labelled returns lines as facts under one label.
func labelled(label string, lines ...string) []words.Fact {
	facts := make([]words.Fact, len(lines))
	for i, line := range lines {
		facts[i], label = words.Fact{Label: label, Text: line}, ""
	}
	return facts
}

// shorten cuts a cell of a listing, and marks the cut. `show` has it whole.
func shorten(cell string, width int) string { return ansi.Truncate(cell, width, "…") }
