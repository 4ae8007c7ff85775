package diffview

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// View returns the lines on screen, with or without the cursor.
func (m *Model) View(cursor bool) []string {
	if m.idle() {
		return nil
	}
	lines := make([]string, 0, m.height)
	for p := range m.below(m.top, m.height) {
		current, edge := cursor && p == m.cursor, " "
		if current {
			edge = m.pens.picked.write("▌")
		}
		lines = append(lines, edge+m.draw(p, current))
	}
	return lines
}

func (m *Model) draw(p position, current bool) string {
	f := m.files[p.file]
	switch r := m.layout(f).row(p.row); {
	case r.kind == fileTitle && p.part == 0:
		return m.drawFileTitle(f)
	case r.kind == fileTitle:
		return m.notes(f)[p.part-1].draw(m.theme)
	case r.kind == hunkTitle:
		return m.drawHunkTitle(f, r.hunk, current)
	case r.kind == noNewline:
		return m.indent(f) + m.theme.Dim.Render(theme.Cut(`\ `+missingNewline(f, r), m.width-m.columns(f).gutter()))
	case r.kind == spacer:
		return ""
	default:
		if comment := p.part - m.longer(f, r).parts(); comment >= 0 {
			return m.commentLines(f, r)[comment].draw(m.theme)
		}
		return m.drawText(p, r, current)
	}
}

// indent stands in for the numbers and the rule of a row that is not a line.
func (m *Model) indent(f *File) string {
	return strings.Repeat(" ", m.columns(f).gutter()-3) + m.pens.rule.write("│")
}

func missingNewline(f *File, r row) string {
	switch {
	case r.line[before] == none && f.Before.Size > 0:
		return "the last newline is removed"
	case r.line[after] == none && f.After.Size > 0:
		return "the missing last newline is added"
	}
	return "no newline at the end"
}

// Mark returns the sign for how much of something is selected.
func (s Share) Mark() string { return [...]string{"○", "◐", "●"}[s] }

// mark shows no empty box on a change that was decided as a whole.
func (m *Model) mark(s Share) string {
	if m.decided && !m.Selecting() {
		return " "
	}
	return s.Mark()
}

// pathRoom is how much of a file's title its path may take.
func (m *Model) pathRoom() int { return max(m.width*3/5, m.width-48) - 4 }

func (m *Model) drawFileTitle(f *File) string {
	t, band := m.theme, m.pens.band
	on := func(style lipgloss.Style, text string) string { return style.Inherit(band).Render(text) }
	share, markStyle := ShareOf(f), t.Accent
	if share == Nothing {
		markStyle = t.Dim
	}
	left := on(markStyle, m.mark(share)) + band.Render(" ") + prose.Render(t, t.Strong.Inherit(band), prose.Tail(safe.Path(string(f.Path)), m.pathRoom()))
	if f.Status != store.Modified {
		left += on(t.Dim, "  "+safe.Line(string(f.Status)))
	}
	var right string
	if f.Added > 0 {
		right += on(t.Good, fmt.Sprintf("+%d ", f.Added))
	}
	if f.Removed > 0 {
		right += on(t.Bad, fmt.Sprintf("-%d ", f.Removed))
	}
	if fate := m.fate(f.picks > 0); fate != "" && len(f.Hunks) == 0 {
		right = on(t.Dim, fate+" ") + right
	}
	gap := m.width - 1 - theme.Width(left) - theme.Width(right)
	if gap < 1 {
		return theme.Cut(left, m.width-1)
	}
	return left + band.Render(strings.Repeat(" ", gap)) + right
}

// fate says what becomes of a part, while there is a selection.
func (m *Model) fate(picked bool) string {
	switch {
	case !m.Selecting():
		return ""
	case m.decided && picked:
		return "approved"
	case m.decided:
		return "denied"
	case picked:
		return "selected"
	}
	return "left out"
}

func (m *Model) drawHunkTitle(f *File, hunk int, current bool) string {
	t := m.theme
	style, mark := t.Dim, m.mark(Nothing)
	if f.isPicked(hunk) {
		style, mark = t.Accent, All.Mark()
	}
	if current {
		style = t.Key
	}
	title := fmt.Sprintf("%s hunk %d/%d", mark, hunk+1, len(f.Hunks))
	if fate := m.fate(f.isPicked(hunk)); fate != "" {
		title += " " + fate
	}
	title = style.Render(title)
	switch {
	case f.shape != nil && f.shape.endsOnly[hunk]:
		title += t.Warn.Render("  only line ends change")
	case f.content != nil && len(f.Hunks[hunk]) > 0:
		if heading := f.content.texts[after].heading(f.Hunks[hunk][0].New, contexts[f.context]); heading != "" {
			title += t.Dim.Render("  " + safe.Line(strings.ReplaceAll(heading, "\t", " ")))
		}
	}
	title = theme.Cut(title, m.width-2) + " "
	return title + m.pens.rule.write(strings.Repeat("─", max(0, m.width-1-theme.Width(title))))
}

// A note is one line of a sentence that stands among the rows.
type note struct {
	lead, text string
	style      *lipgloss.Style
}

func (n note) draw(t *theme.Theme) string {
	return n.style.Render(n.lead) + prose.Render(t, *n.style, n.text)
}

// say adds the lines of a sentence, with a mark on the first.
func say(notes []note, mark, text string, style *lipgloss.Style, width int) []note {
	for _, line := range prose.Wrap(text, width-2) {
		notes, mark = append(notes, note{mark + " ", line, style}), " "
	}
	return notes
}

// notes returns what stands under a file's title.
func (m *Model) notes(f *File) []note {
	t, width := m.theme, m.width-2
	var notes []note
	if path := safe.Path(string(f.Path)); theme.Width(path) > m.pathRoom() {
		notes = say(notes, " ", path, &t.Dim, width)
	}
	for _, risk := range f.Risks {
		notes = say(notes, "!", safe.Line(string(risk.Message)), &t.Warn, width)
	}
	if text := words.File(f.File); text != "" {
		notes = say(notes, "·", text, &t.Plain, width)
	}
	if f.shape != nil {
		for _, text := range f.shape.notes {
			notes = say(notes, "·", text, &t.Plain, width)
		}
	}
	if f.err != nil {
		notes = say(notes, "✗", "cannot be shown: "+safe.Line(f.err.Error()), &t.Bad, width)
	}
	return notes
}

// commentLines returns what stands under a row of text, on the side that it is about.
func (m *Model) commentLines(f *File, r row) []note {
	var notes []note
	for s, line := range r.line {
		text := f.comments[lineOf{side(s), line}]
		if text == "" {
			continue
		}
		c := m.columns(f)
		indent := c.gutter() - 2
		if c.split && side(s) == after {
			indent += m.width / 2
		}
		for _, n := range say(nil, "»", safe.Line(string(text)), &m.theme.Key, c.text+2) {
			n.lead = strings.Repeat(" ", indent) + n.lead
			notes = append(notes, n)
		}
	}
	return notes
}
