package diffview

import (
	"fmt"
	"strconv"
	"strings"

	"agentgate/tui/internal/console/diffview/syntax"
)

// columns is how a file's rows share the width.
type columns struct {
	// digits is the width of a line number, and numbers how many stand before a text.
	digits, numbers int
	// text is the width of one side's text.
	text  int
	split bool
}

// narrow is the width below which a unified row has room for one number only.
const narrow = 64

func (m *Model) columns(f *File) columns {
	c := columns{digits: 3, numbers: 2, split: m.plan(f).split}
	if f.shape != nil {
		c.digits = max(c.digits, len(strconv.Itoa(max(f.shape.lines[before], f.shape.lines[after]))))
	}
	room := m.width - 1
	if c.split {
		room /= 2
	}
	if c.split || m.width < narrow || f.Before.Size == 0 || f.After.Size == 0 {
		c.numbers = 1
	}
	c.text = max(2, room-c.gutter())
	return c
}

// gutter is the width of the numbers, the rule and the sign.
func (c columns) gutter() int { return c.numbers*(c.digits+1) + 3 }

// step is the width of a wrapped part. The column to spare takes the second half
// of a wide character, so where a part begins follows from its number alone.
func (c columns) step() int { return c.text - 1 }

// width returns that of the row's longest line.
func (f *File) width(r row) int {
	width := 0
	for s, line := range r.line {
		if r.isText() && f.content != nil && line != none && (r.kind == changed || side(s) == after) {
			width = max(width, f.content.texts[s].ruler(line).width())
		}
	}
	return width
}

func (m *Model) textParts(f *File, r row) int {
	if m.cut {
		return 1
	}
	return max(1, (f.width(r)-2)/m.columns(f).step()+1)
}

// drawText draws one part of a row of text.
func (m *Model) drawText(p position, r row, current bool) string {
	c := m.columns(m.files[p.file])
	if c.split {
		return m.drawSide(p, r, before, c, current) + m.drawSide(p, r, after, c, current)
	}
	return m.drawSide(p, r, r.side(), c, current)
}

func (m *Model) drawSide(p position, r row, s side, c columns, current bool) string {
	f := m.files[p.file]
	ground := &m.pens.changed[s]
	if r.kind == unchanged || r.line[s] == none {
		ground = &m.pens.unchanged
	}
	shown := r.line[s : s+1]
	if c.numbers == 2 {
		shown = r.line[:]
	}
	if r.kind == unchanged {
		s = after
	}
	n, from := r.line[s], m.left+p.part*c.step()
	var line string
	var ruler ruler
	if f.content != nil && n != none {
		line, ruler = f.content.texts[s].line(n), f.content.texts[s].ruler(n)
	}
	if p.part > 0 && (ruler == nil || from+1 >= ruler.width()) { // only the other side is this long
		ground, ruler, shown = &m.pens.unchanged, nil, []int{none}
	}

	var numbers string
	for i, number := range shown {
		label := ""
		if number != none && p.part == 0 {
			label = strconv.Itoa(number + 1)
		} else if ruler != nil && p.part > 0 && i == len(shown)-1 {
			label = "↪"
		}
		numbers += fmt.Sprintf("%*s ", c.digits, label)
	}
	numberPen, rule, gap := ground.number, m.pens.rule.write("│"), " "
	if current {
		numberPen = m.pens.cursor
	}
	if f.isPicked(r.hunk) {
		rule = m.pens.picked.write("┃")
	}
	if m.left > 0 && line != "" {
		gap = "‹"
	}
	gutter := numberPen.write(numbers) + rule + ground.sign.write(ground.mark+gap)
	if ruler == nil {
		return gutter + ground.sign.write(strings.Repeat(" ", c.text))
	}

	var colours tint
	if tints := m.tints[block{p.file, s, n / blockLines}]; tints != nil {
		colours = tints[n%blockLines]
	}
	return gutter + m.drawCells(line, ruler, from, c.text, ground, colours)
}

// drawCells draws exactly width cells of a line, from a column.
func (m *Model) drawCells(line string, ruler ruler, from, width int, g *ground, colours tint) string {
	var out strings.Builder
	var last pen
	put := func(p pen, text string) {
		if p != last {
			if last != "" {
				out.WriteString(reset)
			}
			out.WriteString(string(p))
			last = p
		}
		out.WriteString(text)
	}

	goesOn := ruler.width() > from+width
	used, spans := 0, colours.syntax
	var matches []extent
	for glyph := range ruler.from(line, from) {
		if used == 0 {
			matches = m.search.near(line, glyph.at, width)
			if m.cut && glyph.column > from { // half of a wide character is out of sight
				put(g.plain[syntax.Plain], " ")
				used++
			}
		}
		if goesOn && (glyph.column >= from+width-1 || m.cut && used+glyph.width >= width) {
			break
		}
		for len(spans) > 0 && int(spans[0].End) <= glyph.at {
			spans = spans[1:]
		}
		class := syntax.Plain
		if len(spans) > 0 && int(spans[0].Start) <= glyph.at {
			class = spans[0].Class
		}
		switch {
		case glyph.escape:
			put(m.pens.escape, glyph.text)
		case covers(matches, glyph.at):
			put(m.pens.match, glyph.text)
		case covers(colours.words, glyph.at):
			put(g.word[class], glyph.text)
		default:
			put(g.plain[class], glyph.text)
		}
		used += glyph.width
	}
	if goesOn && m.cut {
		put(g.plain[syntax.Plain], strings.Repeat(" ", max(0, width-1-used)))
		put(m.pens.cursor, "›")
	} else {
		put(g.plain[syntax.Plain], strings.Repeat(" ", max(0, width-used)))
	}
	put("", "")
	return out.String()
}
