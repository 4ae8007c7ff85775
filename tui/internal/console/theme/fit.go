package theme

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Width returns how many cells a styled line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Cut shortens a styled line to at most width cells, and marks that it did.
func Cut(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(line, width, "…")
}

// Fit cuts or pads a styled line to exactly width cells.
func Fit(line string, width int) string {
	have := Width(line)
	if have > width {
		line = Cut(line, width)
		have = Width(line)
	}
	return line + strings.Repeat(" ", max(0, width-have))
}

// Spread puts left and right at the two ends of width cells. Left is cut first.
func Spread(left, right string, width int) string {
	room := width - Width(right) - 1
	switch {
	case right == "":
		return Fit(left, width)
	case room < 0:
		return Fit(right, width)
	}
	return Fit(left, room) + " " + right
}

// Wrap breaks text into lines of at most width cells, between words if it can.
// A style does not carry over a break, so style the lines and not the text.
func Wrap(text string, width int) []string {
	width = max(1, width)
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
}

// Box makes lines fill exactly width by height cells.
func Box(lines []string, width, height int) []string {
	box := make([]string, max(0, height))
	for i := range box {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		box[i] = Fit(line, width)
	}
	return box
}

// Centre puts lines in the middle of a box.
func Centre(lines []string, width, height int) []string {
	placed := make([]string, max(0, (height-len(lines))/2))
	for _, line := range lines {
		placed = append(placed, strings.Repeat(" ", max(0, (width-Width(line))/2))+line)
	}
	return Box(placed, width, height)
}

// Beside joins two boxes of one height.
func Beside(left, right []string) []string {
	joined := make([]string, min(len(left), len(right)))
	for i := range joined {
		joined[i] = left[i] + right[i]
	}
	return joined
}
