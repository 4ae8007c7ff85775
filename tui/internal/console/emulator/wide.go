package emulator

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// draw writes a piece of output, and sees that wide characters wrap. Left to
// itself the emulator loses one that meets the right edge.
func draw(e *vt.Emulator, piece []byte) {
	const firstWide = 0xe1 // the first byte of U+1100
	written := 0
	for i := 0; i < len(piece); {
		if _, size := utf8.DecodeRune(piece[i:]); piece[i] < firstWide || size == 1 {
			i += size
			continue
		}
		cluster, width := ansi.FirstGraphemeCluster(piece[i:], ansi.GraphemeWidth)
		if width == 2 {
			write(e, piece[written:i])
			drawWide(e, cluster)
			written = i + len(cluster)
		}
		i += max(1, len(cluster))
	}
	write(e, piece[written:])
}

// drawWide gets the emulator to wrap by filling the last column with a space.
func drawWide(e *vt.Emulator, cluster []byte) {
	last, space := e.Width()-1, []byte(" ")
	if e.CursorPosition().X == last {
		if write(e, space); e.CursorPosition().X != last { // it was about to wrap anyway
			write(e, []byte("\r"))
		}
	}
	before := e.CursorPosition()
	write(e, cluster)
	if at := e.CursorPosition(); before.X == last-1 && at.X == last {
		drawn := *e.CellAt(last-1, at.Y)
		write(e, space)
		e.SetCell(last-1, at.Y, &drawn)
	}
}

// write drops the emulator's error, which says only that it is closed.
func write(e *vt.Emulator, output []byte) { _, _ = e.Write(output) }
