package diffview

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"agentgate/tui/internal/console/diffview/syntax"
	"agentgate/tui/internal/console/theme"
)

// A pen is the sequence that starts a style. A frame changes style thousands of
// times, which is too many for a call of Lip Gloss each.
type pen string

const reset = "\x1b[0m"

func penOf(style lipgloss.Style) pen {
	start, _, _ := strings.Cut(style.Render("x"), "x")
	return pen(start)
}

func (p pen) write(text string) string {
	if p == "" || text == "" {
		return text
	}
	return string(p) + text + reset
}

// A ground is the pens for one kind of line.
type ground struct {
	// plain and word are for text that is the same on the other side, and that is not.
	plain, word  [syntax.Classes]pen
	number, sign pen
	mark         string
}

type pens struct {
	unchanged ground
	changed   [2]ground
	band      lipgloss.Style

	escape, match, cursor, rule, picked pen
}

func newPens(t *theme.Theme) *pens {
	shade := func(darkHex, dark256, lightHex, light256, of16 string) lipgloss.TerminalColor {
		return t.Colour(theme.Shade{Hex: darkHex, Of256: dark256, Of16: of16}, theme.Shade{Hex: lightHex, Of256: light256, Of16: of16})
	}
	inks := [syntax.Classes]lipgloss.TerminalColor{
		syntax.Plain:    lipgloss.NoColor{},
		syntax.Keyword:  shade("#d2a0ff", "183", "#7c35c4", "91", "5"),
		syntax.Type:     shade("#6fd3d9", "116", "#0b6b74", "23", "6"),
		syntax.Function: shade("#8dbfff", "111", "#0a55b8", "25", "4"),
		syntax.String:   shade("#e3c98a", "186", "#7d5200", "94", "3"),
		syntax.Constant: shade("#ffab70", "216", "#ab3f00", "130", "6"),
		syntax.Comment:  shade("#9aa3b0", "248", "#5f6872", "241", ""),
	}
	p := &pens{
		band:   t.Plain.Background(shade("#262c37", "236", "#eaeef2", "255", "")),
		escape: penOf(t.Escape), match: penOf(t.Match), cursor: penOf(t.Key), rule: penOf(t.Border), picked: penOf(t.Accent),
	}
	p.unchanged.number, p.unchanged.mark = penOf(t.Dim), " "
	for class, ink := range inks {
		p.unchanged.plain[class] = penOf(t.Plain.Foreground(ink))
	}
	for s, look := range [2]struct {
		mark       string
		ink        lipgloss.Style
		line, word lipgloss.TerminalColor
	}{
		{"-", t.Bad, shade("#3a1e23", "", "#ffebe9", "224", ""), shade("#742a32", "52", "#ffbfbc", "217", "")},
		{"+", t.Good, shade("#16301f", "235", "#e2fbe8", "194", ""), shade("#1f5c33", "22", "#a4ecb5", "157", "")},
	} {
		g := &p.changed[s]
		g.mark, g.number, g.sign = look.mark, penOf(look.ink), penOf(look.ink.Background(look.line))
		// Of 256 colours even the darkest red and green are too loud for whole lines,
		// so they go behind the sign and the changed words. Removed text is red itself.
		loud := t.Profile == termenv.ANSI256 && t.Dark
		if loud {
			g.sign = penOf(look.ink.Background(look.word))
		}
		for class, ink := range inks {
			line, word := t.Plain.Foreground(ink).Background(look.line), t.Plain.Foreground(ink).Background(look.word)
			if t.Profile >= termenv.ANSI { // too few colours for a tinted line
				line, word = look.ink, look.ink.Reverse(true)
			} else if loud {
				word = word.Foreground(lipgloss.Color("231"))
				if side(s) == before {
					line = look.ink
				}
			}
			g.plain[class], g.word[class] = penOf(line), penOf(word)
		}
		g.word[syntax.Comment] = g.word[syntax.Plain] // grey is lost on the stronger tint
	}
	return p
}
