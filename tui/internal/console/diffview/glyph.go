package diffview

import (
	"iter"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"agentgate/tui/internal/safe"
)

const (
	tabStop = 4
	// stride is how many bytes lie between two notches of a ruler.
	stride = 512
	// longestCluster is the size past which a pile of marks is spelt out, as it
	// could be drawn over the lines around it.
	longestCluster = 32
)

// A glyph is what one or two cells of a line show.
type glyph struct {
	text string
	// at is the offset of the bytes that it stands for.
	at, column, width int
	escape            bool
}

// A notch gives the column of an offset in a line.
type notch struct{ at, column int }

// A ruler has notches from the start of a line to its end, so that any part of
// a line of any length can be drawn without reading what comes before it.
type ruler []notch

func measure(line string) ruler {
	r := make(ruler, 1, len(line)/stride+2)
	for last := r[0]; last.at < len(line); r = append(r, last) {
		end := boundary(line, last.at+stride)
		last = notch{end, endColumn(line[last.at:end], last.column)}
	}
	return r
}

// endColumn returns the column after a piece of a line that starts at a column.
func endColumn(piece string, column int) int {
	end := column
	for i := range len(piece) {
		switch b := piece[i]; {
		case b >= ' ' && b <= '~':
			end++
		case b == '\t':
			end += tabStop - end%tabStop
		default:
			for g := range glyphs(piece, notch{0, column}) {
				end = g.column + g.width
			}
			return end
		}
	}
	return end
}

// boundary returns an offset at or soon after at where line can be cut: between
// two clusters, or failing that between two characters.
func boundary(line string, at int) int {
	if at+longestCluster >= len(line) {
		return len(line)
	}
	for i := 0; i < utf8.UTFMax && !utf8.RuneStart(line[at]); i++ {
		at++
	}
	cluster, _ := ansi.FirstGraphemeCluster(line[at:min(len(line), at+longestCluster+utf8.UTFMax)], ansi.GraphemeWidth)
	if len(cluster) <= longestCluster && utf8.ValidString(cluster) {
		at += len(cluster)
	}
	return at
}

func (r ruler) width() int { return r[len(r)-1].column }

// from yields the glyphs of line that start at or after a column.
func (r ruler) from(line string, column int) iter.Seq[glyph] {
	return func(yield func(glyph) bool) {
		for i := sort.Search(len(r), func(i int) bool { return r[i].column > column }); i < len(r); i++ {
			for g := range glyphs(line[r[i-1].at:r[i].at], r[i-1]) {
				if g.column >= column && !yield(g) {
					return
				}
			}
		}
	}
}

// columnOf returns the column of the byte at an offset in line.
func (r ruler) columnOf(line string, at int) int {
	start := r[sort.Search(len(r), func(i int) bool { return r[i].at > at })-1]
	for g := range r.from(line, start.column) {
		if g.at >= at {
			return g.column
		}
	}
	return r.width()
}

// glyphs yields what shows a piece of a line, which begins at start.
func glyphs(piece string, start notch) iter.Seq[glyph] {
	return func(yield func(glyph) bool) {
		column := start.column
		// spell yields ASCII a cell at a time, so that it can wrap anywhere.
		spell := func(text string, at int, escape bool) bool {
			for i := range len(text) {
				if column++; !yield(glyph{text[i : i+1], at, column - 1, 1, escape}) {
					return false
				}
			}
			return true
		}
		for span := range safe.Spans(piece) {
			at := start.at + span.Start
			if span.Escape {
				if !spell(span.Text, at, true) {
					return
				}
				continue
			}
			for rest := span.Text; rest != ""; {
				cluster, width := rest[:1], 1
				if rest[0] != '\t' && (rest[0] >= utf8.RuneSelf || len(rest) > 1 && rest[1] >= utf8.RuneSelf) {
					cluster, width = ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
				}
				// Terminals disagree on whether a skin tone takes cells of its own.
				if tone := strings.IndexFunc(cluster, isSkinTone); tone == 0 {
					width = 0
				} else if tone > 0 {
					cluster, width = ansi.FirstGraphemeCluster(cluster[:tone], ansi.GraphemeWidth)
				}
				var more bool
				switch {
				case cluster == "\t":
					more = spell("        "[:tabStop-column%tabStop], at, false)
				case width == 0 || len(cluster) > longestCluster:
					more = spell(strings.Trim(strconv.QuoteToASCII(cluster), `"`), at, true)
				default:
					column += width
					more = yield(glyph{steady(cluster, width), at, column - width, width, false})
				}
				if !more {
					return
				}
				rest, at = rest[len(cluster):], at+len(cluster)
			}
		}
	}
}

func isSkinTone(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }

// steady draws a symbol such as ⚠ in its text form, padded to the width of the
// emoji form that was asked for, since only some terminals widen it.
func steady(cluster string, width int) string {
	if base, ok := strings.CutSuffix(cluster, "\ufe0f"); ok {
		return base + strings.Repeat(" ", max(0, width-ansi.StringWidth(base)))
	}
	return cluster
}
