package theme

import (
	"strings"

	"github.com/muesli/termenv"
)

// StackWidth is the width at and below which panes lie above one another.
const StackWidth = 84

// A Pane is a framed rectangle. Its frame takes one cell on each side.
type Pane struct {
	// Title stands in the top edge, and Note at the right of the bottom one.
	Title, Note   string
	Focused       bool
	Width, Height int
}

// Frame draws lines in a pane, and returns exactly the pane's size.
func (t *Theme) Frame(p Pane, lines []string) []string {
	if p.Width < 6 || p.Height < 3 {
		return Box(lines, p.Width, p.Height)
	}
	edge, title := t.Border, t.Strong
	if p.Focused {
		edge, title = t.Accent, t.Key
	}
	if p.Focused && t.Profile == termenv.Ascii {
		title = t.Tab
	}
	label := func(text string) (padded, rule string) {
		if text != "" {
			text = " " + Cut(text, p.Width-6) + " "
		}
		return text, strings.Repeat("─", max(0, p.Width-3-Width(text)))
	}

	framed := make([]string, 0, p.Height)
	text, rule := label(p.Title)
	framed = append(framed, edge.Render("╭─")+title.Render(text)+edge.Render(rule+"╮"))
	side := edge.Render("│")
	for _, line := range Box(lines, p.Width-2, p.Height-2) {
		framed = append(framed, side+line+side)
	}
	text, rule = label(p.Note)
	return append(framed, edge.Render("╰"+rule)+t.Dim.Render(text)+edge.Render("─╯"))
}

// Empty fills a box with a headline, and advice on what to do next.
func (t *Theme) Empty(headline, advice string, width, height int) []string {
	var lines []string
	for _, line := range Wrap(headline, width-2) {
		lines = append(lines, t.Strong.Render(line))
	}
	wrapped := Wrap(advice, min(width-2, 72))
	if len(lines)+len(wrapped) < height {
		lines = append(lines, "")
	}
	for _, line := range wrapped {
		lines = append(lines, t.Dim.Render(line))
	}
	return Centre(lines, width, height)
}
