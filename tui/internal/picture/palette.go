package main

import (
	"fmt"
	"image/color"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A palette is what a terminal's settings decide: its own two colours and the
// sixteen that programs name by number.
type palette struct {
	text, background string
	basic            [16]string
}

func newPalette(light bool) palette {
	if light {
		return palette{"#24292f", "#ffffff", [16]string{
			"#24292f", "#c62f3a", "#1c7c3a", "#8f6400", "#1560c8", "#8448c8", "#14787f", "#a8afb7",
			"#68717b", "#dc4450", "#2a9449", "#a87800", "#2c7be5", "#9a62dc", "#1f929a", "#f0f2f4",
		}}
	}
	return palette{"#d3d7de", "#15181e", [16]string{
		"#30353e", "#f0717a", "#76c97f", "#e2b85c", "#6aabf7", "#c496f5", "#5cc6cf", "#c2c7cf",
		"#757e8b", "#ff8f96", "#95e09d", "#f3cf7e", "#8cc0ff", "#d7b3ff", "#82dde4", "#ffffff",
	}}
}

// colours returns the colours of a character and of its cell.
func (p palette) colours(style uv.Style) (text, background string) {
	text, background = p.hex(style.Fg, p.text), p.hex(style.Bg, p.background)
	if style.Attrs&uv.AttrReverse != 0 {
		return background, text
	}
	return text, background
}

func (p palette) hex(c color.Color, unset string) string {
	switch c := c.(type) {
	case nil:
		return unset
	case ansi.BasicColor:
		return p.basic[c]
	case ansi.IndexedColor:
		if int(c) < len(p.basic) {
			return p.basic[c]
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
