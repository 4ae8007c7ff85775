// Package tty runs a Bubble Tea model on the operator's terminal, and gives the
// terminal back as it was: after an error, a signal or a panic too.
//
// Bubble Tea reads the keys and runs the loop, but its renderer is left out.
// That one wakes 60 times a second, all day, and makes a frame wait for the next
// tick. Here a frame is written when it is made, and an idle console sleeps.
package tty

import (
	"errors"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// A Terminal is the operator's.
type Terminal struct {
	// KeepTitle saves the window's title and puts it back.
	KeepTitle bool

	in, out *os.File
	getenv  func(string) string
	// found is the state to go back to. It is nil while the terminal is in it.
	found *term.State
	// early holds what was typed while the terminal was being asked a question.
	early []byte
}

// Open checks that in and out are a terminal that can be drawn on.
func Open(in, out *os.File, getenv func(string) string) (*Terminal, error) {
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil, errors.New("needs a terminal")
	}
	if getenv("TERM") == "dumb" {
		return nil, errors.New("needs a terminal that can move its cursor, and TERM is dumb")
	}
	return &Terminal{in: in, out: out, getenv: getenv}, nil
}

// Profile returns the colours that the environment says the terminal has.
func (t *Terminal) Profile() termenv.Profile {
	name, colours := t.getenv("TERM"), t.getenv("COLORTERM")
	switch {
	case t.getenv("NO_COLOR") != "" || strings.HasPrefix(name, "vt"):
		return termenv.Ascii
	case colours == "truecolor" || colours == "24bit" || strings.HasSuffix(name, "-direct"):
		return termenv.TrueColor
	case strings.Contains(name, "256color") || strings.Contains(name, "kitty") || strings.Contains(name, "ghostty") ||
		name == "alacritty" || name == "foot" || name == "wezterm":
		return termenv.ANSI256
	}
	return termenv.ANSI
}

// size returns the terminal's, or the customary one if it reports none.
func (t *Terminal) size() (width, height int) {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// Wrapping is off, so that a character which the terminal draws wider than it
// was measured cannot spill into another row. The mouse is never turned on.
const (
	modesOn = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap +
		ansi.SetModeBracketedPaste + ansi.SetModeFocusEvent
	modesOff = ansi.ResetStyle + ansi.ResetModeFocusEvent + ansi.ResetModeBracketedPaste +
		ansi.SetModeAutoWrap + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor
	pushTitle, popTitle = "\x1b[22;0t", "\x1b]2;\a\x1b[23;0t"
)

func (t *Terminal) enter() (err error) {
	if t.found, err = term.MakeRaw(int(t.in.Fd())); err != nil {
		return err
	}
	if t.KeepTitle {
		_, _ = t.out.WriteString(pushTitle) // the next write reports a fault
	}
	_, err = t.out.WriteString(modesOn)
	return err
}

// leave does what it can: a terminal that has hung up needs nothing.
func (t *Terminal) leave() {
	if t.found == nil {
		return
	}
	_, _ = t.out.WriteString(modesOff)
	if t.KeepTitle {
		_, _ = t.out.WriteString(popTitle)
	}
	_ = term.Restore(int(t.in.Fd()), t.found)
	t.found = nil
}
