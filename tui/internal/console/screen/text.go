package screen

import (
	"path"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"

	"agentgate/store"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// longest is more bytes than any row shows.
const longest = 1000

// Line escapes a task's text for one row, at a cost that its length does not raise.
func Line(text store.Text) string {
	if len(text) > longest {
		return safe.Line(string(text[:longest])) + "…"
	}
	return safe.Line(string(text))
}

// Command is [Line] for a command's arguments.
func Command(args store.Words) string {
	room := longest
	for i, arg := range args {
		if len(arg) >= room {
			return safe.Command(append(args[:i:i], arg[:max(0, room)])) + "…"
		}
		room -= len(arg) + 1
	}
	return safe.Command(args)
}

// Project returns the last name in a task's project's path.
func Project(t store.Task) string {
	if t.Project == "" {
		return ""
	}
	return safe.Line(path.Base(string(t.Project)))
}

// Age says how long ago something was. It counts no seconds, since an idle
// console does not wake to change them.
func (s Shared) Age(then time.Time) string {
	if age := s.Now().Sub(then); age >= time.Minute {
		return words.Age(age)
	}
	return "<1m"
}

// Span spells a length of time exactly, as one would type it: "8h" or "1h30m".
func Span(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}

// Dotted joins the parts that are not empty.
func Dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

// TextBox returns a one-line text box whose cursor does not blink.
func TextBox(t *theme.Theme) textinput.Model {
	box := textinput.New()
	box.Prompt = ""
	box.PromptStyle, box.TextStyle, box.PlaceholderStyle = t.Plain, t.Plain, t.Dim
	box.Cursor.Style, box.Cursor.TextStyle = t.Plain, t.Plain
	box.Cursor.SetMode(cursor.CursorStatic)
	box.KeyMap.Paste.SetEnabled(false) // it would run xclip; the terminal's paste works
	return box
}

// Searchable returns all that a search finds a proposal by.
func (s Shared) Searchable(p *store.Proposal) string {
	t := s.Board.Task(p.Task)
	text := []store.Text{store.Text(p.ID.String()), store.Text(t.Label()), t.Project,
		store.Text(p.Kind), store.Text(p.State), store.Text(p.DecidedBy), p.Title, p.Reason, p.Rule}
	for _, risk := range p.Risks {
		text = append(text, store.Text(risk.Code), risk.Message)
	}
	if p.Decision != nil {
		text = append(text, p.Decision.Reason)
	}
	if p.Change != nil {
		for _, f := range p.Files {
			text = append(text, f.Path)
		}
	}
	var joined strings.Builder
	for _, part := range text {
		joined.WriteString(string(part) + "\n")
	}
	return joined.String()
}
