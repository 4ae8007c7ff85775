package tty

import (
	"bytes"
	"image/color"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"agentgate/tui/internal/ready"
)

// patience is how long a terminal that answers nothing delays the first frame.
const patience = 150 * time.Millisecond

// Dark reports whether the terminal's background is dark. It asks the terminal,
// then goes by COLORFGBG, and else takes it to be.
func (t *Terminal) Dark() bool {
	if c := t.askBackground(); c != nil {
		return color.GrayModel.Convert(c).(color.Gray).Y < 128
	}
	colours := t.getenv("COLORFGBG")
	return !strings.HasSuffix(colours, ";15") && !strings.HasSuffix(colours, ";7")
}

// askBackground follows its question with one that every terminal answers, so
// that one which ignores the first is not waited for.
func (t *Terminal) askBackground() color.Color {
	fd := int(t.in.Fd())
	found, err := term.MakeRaw(fd)
	if err != nil {
		return nil
	}
	defer func() { _ = term.Restore(fd, found) }()
	if _, err := t.out.WriteString(ansi.RequestBackgroundColor + ansi.RequestPrimaryDeviceAttributes); err != nil {
		return nil
	}

	var got []byte
	var a answers
	for deadline := time.Now().Add(patience); !a.complete && time.Now().Before(deadline); {
		if !ready.Within(max(time.Until(deadline), 0), t.in) {
			break
		}
		buf := make([]byte, 256)
		n, err := t.in.Read(buf)
		if err != nil {
			break
		}
		got = append(got, buf[:n]...)
		t.early, a = cutAnswers(got)
	}
	return a.background
}

type answers struct {
	background color.Color
	complete   bool
}

// cutAnswers parts a terminal's answers from what was typed. One that comes
// late would otherwise be read as keys.
func cutAnswers(input []byte) (typed []byte, a answers) {
	typed = input
	if before, rest, ok := bytes.Cut(typed, []byte("\x1b]11;")); ok {
		if end := bytes.IndexAny(rest, "\a\\"); end >= 0 {
			a.background = ansi.XParseColor(strings.TrimSuffix(string(rest[:end]), "\x1b"))
			typed = append(bytes.Clone(before), rest[end+1:]...)
		}
	}
	if before, rest, ok := bytes.Cut(typed, []byte("\x1b[?")); ok {
		if after, ok := bytes.CutPrefix(bytes.TrimLeft(rest, "0123456789;"), []byte("c")); ok {
			a.complete = true
			typed = append(bytes.Clone(before), after...)
		}
	}
	return typed, a
}
