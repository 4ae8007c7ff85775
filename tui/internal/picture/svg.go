package main

import (
	"fmt"
	"html"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// The grid, in pixels. Common monospaced fonts advance by 0.6 of their size.
const (
	fontSize   = 15
	cellWidth  = 9
	cellHeight = 19
	baseline   = 14
	margin     = 12
)

const fonts = `'DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono',monospace`

// draw returns s as an SVG document.
func draw(s screen, p palette) string {
	var out strings.Builder
	width, height := s.columns*cellWidth+2*margin, s.rows*cellHeight+2*margin
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="%s" font-size="%d">`+"\n",
		width, height, fonts, fontSize)
	fmt.Fprintf(&out, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", width, height, p.background)
	fmt.Fprintf(&out, `<g transform="translate(%d %[1]d)">`+"\n", margin)
	runs := s.runs()
	for _, run := range runs {
		if _, fill := p.colours(run[0].style); fill != p.background {
			x, y, w := extent(run)
			fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n", x, y, w, cellHeight, fill)
		}
	}
	for _, run := range runs {
		drawRun(&out, run, p)
	}
	out.WriteString("</g>\n</svg>\n")
	return out.String()
}

// runs splits the cells where the row or the style changes.
func (s screen) runs() [][]cell {
	var runs [][]cell
	start := 0
	for i := 1; i <= len(s.cells); i++ {
		if i == len(s.cells) || s.cells[i].row != s.cells[start].row || !s.cells[i].style.Equal(&s.cells[start].style) {
			runs, start = append(runs, s.cells[start:i]), i
		}
	}
	return runs
}

func extent(run []cell) (x, y, width int) {
	first, last := run[0], run[len(run)-1]
	return first.column * cellWidth, first.row * cellHeight, (last.column + last.width - first.column) * cellWidth
}

func drawRun(out *strings.Builder, run []cell, p palette) {
	style := run[0].style
	x, y, width := extent(run)
	var text, shapes strings.Builder
	for _, c := range run {
		if path := shape(c.text); path != "" {
			fmt.Fprintf(&shapes, "M%d %d%s", c.column*cellWidth, y, path)
		} else if c.text != " " {
			// One span a character, as not every renderer takes a list for x.
			fmt.Fprintf(&text, `<tspan x="%d">%s</tspan>`, c.column*cellWidth, html.EscapeString(c.text))
		}
	}
	if style.Underline != uv.UnderlineNone {
		fmt.Fprintf(&shapes, "M%d %d%s", x, y, box(0, baseline+2, width, 1))
	}
	if style.Attrs&uv.AttrStrikethrough != 0 {
		fmt.Fprintf(&shapes, "M%d %d%s", x, y, box(0, cellHeight/2, width, 1))
	}

	colour, _ := p.colours(style)
	paint := `fill="` + colour + `"`
	if style.Attrs&uv.AttrFaint != 0 {
		paint += ` opacity=".6"`
	}
	if shapes.Len() > 0 {
		fmt.Fprintf(out, `<path %s d="%s"/>`+"\n", paint, shapes.String())
	}
	if style.Attrs&uv.AttrBold != 0 {
		paint += ` font-weight="bold"`
	}
	if style.Attrs&uv.AttrItalic != 0 {
		paint += ` font-style="italic"`
	}
	if text.Len() > 0 {
		fmt.Fprintf(out, `<text y="%d" %s>%s</text>`+"\n", y+baseline, paint, text.String())
	}
}
