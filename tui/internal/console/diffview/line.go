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
	c := columns{digits: m.digits, numbers: 2, split: m.plan(f).split}
	if f.shape != nil && f.context > 0 {
		c.digits = max(c.digits, len(strconv.Itoa(max(f.shape.lines[before], f.shape.lines[after]))))
	}
	room := m.width - 1
	if c.split {
		room /= 2
	}
	if c.split || m.width < narrow {
		c.numbers = 1
	}
	c.text = max(2, room-c.gutter())
	return c
}

// gutter is the width of the numbers, the rule and the sign.
func (c columns) gutter() int { return c.numbers*(c.digits+1) + 3 }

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

// drawText draws one part of a row of text.
func (m *Model) drawText(p position, r row, current bool) string {
	c := m.columns(m.files[p.file])
	if c.split {
		odd := strings.Repeat(" ", (m.width-1)%2)
		return m.drawSide(p, r, before, c, current) + odd + m.drawSide(p, r, after, c, current)
	}
	return m.drawSide(p, r, r.side(), c, current)
}

func (m *Model) drawSide(p position, r row, s side, c columns, current bool) string {
	f := m.files[p.file]
	w := m.wrapping(f, r, s)
	empty := r.line[s] == none || p.part >= w.parts() // only the other side has this much
	ground := &m.pens.changed[s]
	if r.kind == unchanged || empty {
		ground = &m.pens.unchanged
	}

	var numbers string
	for _, of := range []side{before, after} {
		label := ""
		switch {
		case c.numbers == 1 && of != s:
			continue
		case p.part == 0 && r.line[of] != none:
			label = strconv.Itoa(r.line[of] + 1)
		case !empty && of == s:
			label = "↪"
		}
		numbers += fmt.Sprintf("%*s ", c.digits, label)
	}
	numberPen, rule, sign := ground.number, m.pens.rule.write("│"), ground.mark+" "
	if current {
		numberPen = m.pens.cursor
	}
	if f.isPicked(r.hunk) {
		rule = m.pens.picked.write("┃")
	}
	if p.part > 0 {
		sign = "  "
	} else if m.left > 0 && w.line != "" {
		sign = ground.mark + "‹"
	}
	gutter := numberPen.write(numbers) + rule + ground.sign.write(sign)
	if empty || w.ruler == nil {
		return gutter + ground.plain[syntax.Plain].write(strings.Repeat(" ", c.text))
	}

	if r.kind == unchanged {
		s = after
	}
	var colours tint
	if tints := m.tints[block{p.file, s, r.line[s] / blockLines}]; tints != nil {
		colours = tints[r.line[s]%blockLines]
	}
	return gutter + m.drawCells(w, p.part, c.text, ground, colours)
}

// drawCells draws a part of a line in exactly width cells.
func (m *Model) drawCells(w wrapping, part, width int, g *ground, colours tint) string {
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

	from, to := m.left+w.start(part), w.start(part+1)
	cut := m.cut && to > from+width
	used, spans := 0, colours.syntax
	var matches []extent
	for glyph := range w.ruler.from(w.line, from) {
		if used == 0 {
			matches = m.search.near(w.line, glyph.at, width)
			if m.cut && glyph.column > from { // half of a wide character is out of sight
				put(g.plain[syntax.Plain], " ")
				used++
			}
		}
		if glyph.column >= to || cut && used+glyph.width >= width {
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
	if cut {
		put(g.plain[syntax.Plain], strings.Repeat(" ", max(0, width-1-used)))
		put(m.pens.cursor, "›")
	} else {
		put(g.plain[syntax.Plain], strings.Repeat(" ", max(0, width-used)))
	}
	put("", "")
	return out.String()
}
