// Package prose wraps and styles sentences that package safe has escaped.
package prose

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"agentgate/tui/internal/console/theme"
)

// Wrap breaks text into lines of at most width cells, after a space if it can
// and never within an escape. It drops nothing: the lines, joined, are the text.
func Wrap(text string, width int) []string {
	var lines []string
	for {
		end, space, used := 0, 0, 0
		for end < len(text) {
			size, cells := unit(text[end:])
			if used += cells; used > width && end > 0 {
				break
			}
			if end += size; text[end-1] == ' ' && used > width/3 {
				space = end
			}
		}
		if end == len(text) {
			return append(lines, text)
		}
		if space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
}

// unit measures what stays together at the start of text.
func unit(text string) (size, cells int) {
	if n := escapeSize(text); n > 0 {
		return n, n
	}
	if text[0] < 0x80 && (len(text) == 1 || text[1] < 0x80) {
		return 1, 1
	}
	cluster, cells := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return len(cluster), cells
}

// escapeSize returns the length of the escape, or of the doubled backslash,
// that text starts with, or 0.
func escapeSize(text string) int {
	if len(text) < 2 || text[0] != '\\' {
		return 0
	}
	size := 0
	switch text[1] {
	case 'n', 'r', 't', '\\':
		size = 2
	case 'x':
		size = 4
	case 'u':
		size = 6
	case 'U':
		size = 10
	}
	if size == 0 || size > len(text) || strings.Trim(text[2:size], "0123456789abcdef") != "" {
		return 0
	}
	return size
}

// Render draws a line in a style, and makes its escapes stand out.
func Render(t *theme.Theme, style lipgloss.Style, line string) string {
	var out strings.Builder
	start := 0
	for i := 0; i < len(line); {
		size := escapeSize(line[i:])
		if size > 0 && line[i+1] != '\\' {
			out.WriteString(style.Render(line[start:i]) + t.Escape.Render(line[i:i+size]))
			start = i + size
		}
		i += max(size, 1)
	}
	return out.String() + style.Render(line[start:])
}

// Tail cuts a path to width cells from the left, as its end says the most.
func Tail(path string, width int) string {
	over := theme.Width(path) - width
	if over <= 0 {
		return path
	}
	for over++; over > 0 && path != ""; {
		size, cells := unit(path)
		path, over = path[size:], over-cells
	}
	return "…" + path
}
