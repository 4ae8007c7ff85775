// Package theme holds the console's look: its styles for dark, light and
// colourless terminals, and the means to cut text to a rectangle.
//
// Colour only ever repeats what a word or a mark says. Nothing here escapes
// text, so a task's words go through package safe first.
package theme

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// A Theme is a set of styles for one terminal.
type Theme struct {
	// Dark is set for a dark background.
	Dark bool
	// Profile says which colours may be used. It is [termenv.Ascii] for none.
	Profile termenv.Profile

	// Plain is the style from which to derive others.
	Plain                   lipgloss.Style
	Strong, Dim, Border     lipgloss.Style
	Accent, Good, Bad, Warn lipgloss.Style
	// Key names a key, Escape is a character that was made visible, and Match
	// is what a search found.
	Key, Escape, Match lipgloss.Style
	// Alert and Tab are filled labels: for what needs the operator, and for
	// where they are.
	Alert, Tab lipgloss.Style

	// selected is the sequence that starts a selected row.
	selected string
}

// New returns the theme for a terminal.
func New(profile termenv.Profile, dark bool) *Theme {
	// Under its colourless profile Lip Gloss drops bold and reverse too, which
	// NO_COLOR allows. So the theme leaves the colours out by itself.
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(min(profile, termenv.ANSI))
	renderer.SetHasDarkBackground(dark)

	t := &Theme{Dark: dark, Profile: profile, Plain: renderer.NewStyle()}
	t.Strong = t.Plain.Bold(true)
	t.Dim = t.Plain.Foreground(t.Colour(Shade{"#9199a6", "246", ""}, Shade{"#636c76", "242", ""}))
	t.Border = t.Plain.Foreground(t.Colour(Shade{"#4b5261", "240", "8"}, Shade{"#b4bcc6", "249", "8"}))
	t.Accent = t.Plain.Foreground(t.Colour(Shade{"#6cb6ff", "75", "6"}, Shade{"#0860ca", "26", "4"}))
	t.Good = t.Plain.Foreground(t.Colour(Shade{"#6bc46d", "78", "2"}, Shade{"#1a7f37", "28", "2"}))
	t.Bad = t.Plain.Foreground(t.Colour(Shade{"#ff7b72", "210", "9"}, Shade{"#cf222e", "160", "1"}))
	t.Warn = t.Plain.Foreground(t.Colour(Shade{"#e3b341", "179", "3"}, Shade{"#946200", "130", "5"}))
	t.Key = t.Accent.Bold(true)
	t.Escape = t.Bad.Reverse(true)
	t.Match = t.Warn.Reverse(true)
	t.Alert = t.Warn.Reverse(true).Bold(true)
	t.Tab = t.Accent.Reverse(true).Bold(true)

	bar := t.Plain.Bold(profile >= termenv.ANSI).Background(t.Colour(Shade{"#2b3648", "237", ""}, Shade{"#dde8f6", "254", ""}))
	t.selected, _, _ = strings.Cut(bar.Render("x"), "x")
	return t
}

// A Shade is one colour for terminals of 24 bits, 256 colours and 16. An empty
// field means the terminal's own colour.
type Shade struct{ Hex, Of256, Of16 string }

// Colour picks the shade for this terminal, or no colour if it takes none.
func (t *Theme) Colour(onDark, onLight Shade) lipgloss.TerminalColor {
	shade := onLight
	if t.Dark {
		shade = onDark
	}
	name := ""
	switch t.Profile {
	case termenv.TrueColor:
		name = shade.Hex
	case termenv.ANSI256:
		name = shade.Of256
	case termenv.ANSI:
		name = shade.Of16
	}
	if name == "" {
		return lipgloss.NoColor{}
	}
	return lipgloss.Color(name)
}

const reset = "\x1b[0m"

// Row fits a list's row to width, after a column that marks it if it is
// selected. The row keeps its own styles.
func (t *Theme) Row(line string, width int, selected bool) string {
	if !selected {
		return Fit(" "+line, width)
	}
	return t.Bar(Fit(t.Accent.Render("▌")+line, width))
}

// Bar sets a styled line off from its neighbours.
func (t *Theme) Bar(line string) string {
	return t.selected + strings.ReplaceAll(line, reset, reset+t.selected) + reset
}
