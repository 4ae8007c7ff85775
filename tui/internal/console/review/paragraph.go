package review

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/lipgloss"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A paragraph is a sentence for a page, a question or a status row. Its text is
// already escaped. The zero value is a blank line.
type paragraph struct {
	// label stands in a column of its own, and mark just before the text.
	label, mark, text string
	// style is nil for plain text.
	style *lipgloss.Style
	// literal is set when a backslash in the text is known to be only that.
	literal bool
	// obvious is set when the label is not worth a line of its own.
	obvious bool
	// hint is the key that deals with a status.
	hint key.Binding
}

func (p paragraph) lead() string {
	if p.mark == "" {
		return ""
	}
	return p.mark + " "
}

// render draws one line of the paragraph.
func (p paragraph) render(t *theme.Theme, lead, text string) string {
	style, leadStyle := t.Plain, t.Dim
	if p.style != nil {
		style, leadStyle = *p.style, *p.style
	}
	if p.literal {
		return leadStyle.Render(lead) + style.Render(text)
	}
	return leadStyle.Render(lead) + prose.Render(t, style, text)
}

func plain(text string) []paragraph { return []paragraph{{text: text}} }

// hinted returns p with the key that deals with it.
func hinted(p paragraph, hint key.Binding) paragraph {
	p.hint = hint
	return p
}

func (m *Model) warning(text string) paragraph {
	return paragraph{mark: "!", text: text, style: &m.theme.Warn}
}

func (m *Model) failure(text string) paragraph {
	return paragraph{mark: "✗", text: text, style: &m.theme.Bad}
}

func (m *Model) success(text string) paragraph {
	return paragraph{mark: "✓", text: text, style: &m.theme.Good}
}

func (m *Model) remark(text string) paragraph {
	return paragraph{mark: "·", text: text, style: &m.theme.Dim}
}

func (m *Model) risks(risks []store.Risk) []paragraph {
	paragraphs := make([]paragraph, len(risks))
	for i, risk := range risks {
		paragraphs[i] = m.warning(words.Risk(risk))
	}
	return paragraphs
}

// quote returns a paragraph for each line of text that is not escaped yet.
func quote(mark, text string) []paragraph {
	var paragraphs []paragraph
	for l := range strings.Lines(text) {
		l = strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(l, "\r\n"), "\n"), "\t", "    ")
		paragraphs = append(paragraphs, paragraph{mark: mark, text: safe.Line(l), literal: !hasEscapes(l)})
	}
	return paragraphs
}

// labelled puts a label on the first paragraph, if there is one.
func labelled(label string, paragraphs []paragraph) []paragraph {
	if len(paragraphs) > 0 {
		paragraphs[0].label = label
	}
	return paragraphs
}

// sections joins those that are not empty, with a blank line between.
func sections(all ...[]paragraph) []paragraph {
	var joined []paragraph
	for _, section := range all {
		if len(joined) > 0 && len(section) > 0 {
			joined = append(joined, paragraph{})
		}
		joined = append(joined, section...)
	}
	return joined
}

func line(t store.Text) string    { return safe.Line(string(t)) }
func path(t store.Text) string    { return safe.Path(string(t)) }
func hasEscapes(text string) bool { return safe.Line(text) != text }

// sentence begins one of package words' phrases with a capital.
func sentence(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }
