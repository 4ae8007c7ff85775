package screen

import "agentgate/tui/internal/console/theme"

// LabelWidth is the width of the labels of [Facts], with their margin.
const LabelWidth = 10

// Facts are labelled lines of escaped text, for the inside of a pane.
type Facts struct {
	Theme *theme.Theme
	Width int
	Lines []string
}

// Add wraps text beside a label, which may be empty. Its later lines are indented.
func (f *Facts) Add(label, text string) {
	for i, line := range theme.Wrap(text, f.Width-LabelWidth-3) {
		f.Lines = append(f.Lines, f.Theme.Dim.Render(theme.Fit(" "+label, LabelWidth+2*min(i, 1)))+line)
		label = ""
	}
}
