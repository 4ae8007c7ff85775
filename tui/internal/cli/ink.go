package cli

import (
	"io"
	"strings"

	"agentgate/tui/internal/safe"
)

// An ink colours text, or leaves it plain when false. It uses only the
// terminal's own palette, which suits any background without asking for it.
type ink bool

// A style is the parameter of the control sequence that selects it.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	reverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
)

func (a *app) inkFor(w io.Writer) ink { return ink(a.drawsOn(w) && a.getenv("NO_COLOR") == "") }

// paint styles text that is escaped already.
func (k ink) paint(s style, text string) string {
	if !k || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// quote escapes and styles a line from a task. Its escapes stand out, so that
// they cannot be taken for a backslash and a letter.
func (k ink) quote(s style, line string) string {
	var out strings.Builder
	for span := range safe.Spans(line) {
		if span.Escape {
			out.WriteString(k.paint(reverse, span.Text))
		} else {
			out.WriteString(k.paint(s, span.Text))
		}
	}
	return out.String()
}
