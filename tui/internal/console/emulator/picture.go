package emulator

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/muesli/termenv"

	"agentgate/tui/internal/safe"
)

// A Window is the part of a screen to look at.
type Window struct {
	Width, Height int
	// Back is how many rows to look back from the newest.
	Back    int
	Profile termenv.Profile
}

// A Picture is what a window shows.
type Picture struct {
	// Rows hold only characters and their styles, and fit the window. One that
	// is cut ends in an ellipsis.
	Rows []string
	// Cursor is nil if it is hidden or outside the window.
	Cursor *image.Point
	// Back is the window's, or less if the output does not go back so far.
	Back int
	// Blank is set if there is nothing to see.
	Blank bool
	// Warning says what the task did that the operator should know of.
	Warning string
}

// Picture looks at the screen. A window that is too low shows the last rows in use.
func (s *Screen) Picture(w Window) (p Picture) {
	s.use(func(e *vt.Emulator) {
		history := e.ScrollbackLen()
		if e.IsAltScreen() {
			history = 0
		}
		top := max(0, rowsInUse(e)-w.Height)
		p.Back = min(max(w.Back, 0), top+history)
		top -= p.Back

		p.Blank, p.Warning = true, s.warning
		for y := top; y < min(top+w.Height, e.Height()); y++ {
			at := func(x int) *uv.Cell { return e.CellAt(x, y) }
			if y < 0 {
				at = func(x int) *uv.Cell { return e.ScrollbackCellAt(x, history+y) }
			}
			row := drawRow(at, used(at, e.Width()), w)
			p.Rows, p.Blank = append(p.Rows, row), p.Blank && row == ""
		}
		if at := e.CursorPosition().Sub(image.Pt(0, top)); !e.CursorHidden() && at.In(image.Rect(0, 0, w.Width, w.Height)) {
			p.Cursor = &at
		}
	})
	return p
}

func rowsInUse(e *vt.Emulator) int {
	rows := e.Height()
	for rows > e.CursorPosition().Y+1 && used(func(x int) *uv.Cell { return e.CellAt(x, rows-1) }, e.Width()) == 0 {
		rows--
	}
	return rows
}

// used returns a row's width without the blanks at its end.
func used(at func(x int) *uv.Cell, width int) int {
	for ; width > 0; width-- {
		if c := at(width - 1); c != nil && (c.Content != " " || !c.Style.IsZero()) {
			break
		}
	}
	return width
}

func drawRow(at func(x int) *uv.Cell, cells int, w Window) string {
	room, mark := cells, ""
	if cells > w.Width {
		room, mark = w.Width-1, "…"
	}
	var row strings.Builder
	var pen uv.Style
	for x := 0; x < room; {
		cell := at(x)
		if cell == nil {
			cell = &uv.EmptyCell
		}
		text, width := glyph(cell)
		if x+width > room {
			text, width = " ", 1
		}
		if cell.Style != pen {
			pen = cell.Style
			row.WriteString(reset + sequence(pen, w.Profile))
		}
		row.WriteString(text)
		x += width
	}
	if !pen.IsZero() {
		row.WriteString(reset)
	}
	return row.String() + mark
}

const reset = "\x1b[0m"

// glyph returns a cell's character, or a stand-in for one that a terminal might
// obey or draw at another width.
func glyph(cell *uv.Cell) (text string, width int) {
	const longest = 32
	text, width = cell.Content, max(1, cell.Width)
	switch {
	case len(text) == 1 && text[0] >= ' ' && text[0] <= '~':
		return text, 1
	case text == "":
		return " ", 1
	case len(text) > longest || safe.Line(text) != text:
		first, _ := utf8.DecodeRuneInString(text)
		text = string(first)
	}
	if have := ansi.StringWidth(text); have > 0 && have <= width && safe.Line(text) == text {
		return text, have
	}
	return "\ufffd", 1
}

// sequence spells a style in the terminal's colours. Nothing is concealed.
func sequence(style uv.Style, profile termenv.Profile) string {
	style.Attrs &^= uv.AttrConceal | uv.AttrBlink | uv.AttrRapidBlink
	style.UnderlineColor, style.Underline = nil, min(style.Underline, uv.UnderlineSingle)
	switch profile {
	case termenv.Ascii:
		style.Fg, style.Bg = nil, nil
	case termenv.ANSI:
		style = uv.ConvertStyle(style, colorprofile.ANSI)
	case termenv.ANSI256:
		style = uv.ConvertStyle(style, colorprofile.ANSI256)
	}
	if style.IsZero() {
		return ""
	}
	return style.String()
}
