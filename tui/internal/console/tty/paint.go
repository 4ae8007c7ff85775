package tty

import (
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A Frame is what the terminal is to show.
type Frame struct {
	// Rows are no wider than the terminal, and no more than it is high.
	Rows []string
	// Cursor is nil when there is none to show.
	Cursor *image.Point
}

// paint returns what turns the frame on the terminal into the next one. Each
// row is placed by itself, so nothing in one can move another.
func paint(shown, next Frame) string {
	var out strings.Builder
	for y := range max(len(shown.Rows), len(next.Rows)) {
		if y < len(shown.Rows) && y < len(next.Rows) && shown.Rows[y] == next.Rows[y] {
			continue
		}
		out.WriteString(ansi.CursorPosition(1, y+1) + ansi.ResetStyle + ansi.EraseEntireLine)
		if y < len(next.Rows) {
			out.WriteString(strings.TrimRight(next.Rows[y], " "))
		}
	}
	sameCursor := shown.Cursor == next.Cursor || shown.Cursor != nil && next.Cursor != nil && *shown.Cursor == *next.Cursor
	if out.Len() == 0 && sameCursor {
		return ""
	}
	if at := next.Cursor; at != nil {
		out.WriteString(ansi.CursorPosition(at.X+1, at.Y+1) + ansi.ShowCursor)
	}
	return ansi.SetModeSynchronizedOutput + ansi.HideCursor + out.String() + ansi.ResetModeSynchronizedOutput
}
