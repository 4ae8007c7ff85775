package review

import (
	"fmt"
	"sort"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/theme"
)

// A page is paragraphs that wrap and scroll in a pane.
type page struct {
	paragraphs    []paragraph
	width, height int
	lines         []pageLine
	top           int
	// held is the line that the operator last scrolled to, at any width.
	held pageLine
	// firstSeen is set once the end of what comes first has been drawn, which
	// is the paragraphs up to and with firstEnd.
	firstEnd  int
	firstSeen bool
}

type pageLine struct {
	// paragraph and offset say where the line starts.
	paragraph, offset int
	label, mark, text string
}

const (
	labelWidth = 14
	// Below this width a label takes a line of its own.
	labelsBeside = 60
)

func (p *page) set(paragraphs []paragraph) {
	p.paragraphs = paragraphs
	p.wrap()
}

// resize sets the size of the page with its frame.
func (p *page) resize(width, height int) {
	if p.height = height; width != p.width {
		p.width = width
		p.wrap()
	}
	p.restore()
}

func (p *page) wrap() {
	if p.lines = p.lines[:0]; p.width == 0 {
		return
	}
	indent := 0
	for i, para := range p.paragraphs {
		label := para.label
		switch {
		case label == "":
		case p.width >= labelsBeside:
			indent = labelWidth
		case para.obvious:
			label = ""
		default:
			p.lines, label = append(p.lines, pageLine{paragraph: i, label: label}), ""
		}
		mark, offset := para.lead(), 0
		for _, text := range prose.Wrap(para.text, p.width-4-indent-theme.Width(mark)) {
			p.lines = append(p.lines, pageLine{i, offset, fmt.Sprintf("%-*s", indent, label), mark, text})
			label, mark, offset = "", strings.Repeat(" ", theme.Width(mark)), offset+len(text)
		}
	}
	p.restore()
}

func (p *page) rows() int { return max(0, p.height-2) }

func (p *page) clamp(top int) int { return max(0, min(top, len(p.lines)-max(1, p.rows()))) }

func (p *page) restore() {
	p.top = p.clamp(sort.Search(len(p.lines), func(i int) bool {
		l := p.lines[i]
		return l.paragraph > p.held.paragraph || l.paragraph == p.held.paragraph && (p.held.offset == 0 || l.offset+len(l.text) > p.held.offset)
	}))
}

// press scrolls, and reports whether k is a key that does.
func (p *page) press(m *keys.Map, k tea.KeyMsg) bool {
	leaf := max(1, p.rows()-1)
	by := m.Step(k, leaf, max(1, len(p.lines)))
	switch {
	case key.Matches(k, m.Review.NextHunk):
		by = leaf
	case key.Matches(k, m.Review.PreviousHunk):
		by = -leaf
	case by == 0:
		return false
	}
	if p.top = p.clamp(p.top + by); len(p.lines) > 0 {
		p.held = p.lines[p.top]
	}
	return true
}

func (p *page) keys(m *keys.Map) []key.Binding {
	if len(p.lines) <= p.rows() {
		return nil
	}
	return []key.Binding{m.Scroll()}
}

// showsFirst reports whether the end of what comes first is in sight.
func (p *page) showsFirst() bool {
	end := sort.Search(len(p.lines), func(i int) bool { return p.lines[i].paragraph > p.firstEnd })
	return p.top < end && end <= p.top+p.rows()
}

func (p *page) view(t *theme.Theme) []string {
	p.firstSeen = p.firstSeen || p.showsFirst()
	var lines []string
	for _, l := range p.lines[p.top:min(len(p.lines), p.top+p.rows())] {
		lines = append(lines, " "+t.Dim.Render(l.label)+p.paragraphs[l.paragraph].render(t, l.mark, l.text))
	}
	return lines
}

// more says how much is out of sight.
func (p *page) more() string {
	var parts []string
	if p.top > 0 {
		parts = append(parts, fmt.Sprintf("↑ %d above", p.top))
	}
	if below := len(p.lines) - p.top - p.rows(); below > 0 {
		parts = append(parts, fmt.Sprintf("↓ %d more below", below))
	}
	return strings.Join(parts, " · ")
}

func (p *page) frame(t *theme.Theme, title string, focused bool) []string {
	return t.Frame(theme.Pane{Title: title, Note: p.more(), Focused: focused, Width: p.width, Height: p.height}, p.view(t))
}
