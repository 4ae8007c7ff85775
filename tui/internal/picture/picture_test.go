package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestDraw(t *testing.T) {
	tests := []struct {
		name, capture string
		light         bool
		want          []string
	}{
		{"a wide character takes two cells", "日x\n", false, []string{`<tspan x="0">日</tspan><tspan x="18">x</tspan>`}},
		{"a mark stays with its letter", "e\u0301x\n", false, []string{"<tspan x=\"0\">e\u0301</tspan><tspan x=\"9\">x</tspan>"}},
		{"markup stays text", "<&\n", false, []string{">&lt;<", ">&amp;<"}},
		{"a style holds across lines", "\x1b[1;38;2;1;2;3ma\nb\n", false, []string{`<text y="33" fill="#010203" font-weight="bold">`}},
		{"a background covers its cells", "a\x1b[48;5;196m  \x1b[49mb\n", false, []string{`x="9" y="0" width="18" height="19" fill="#ff0000"`}},
		{"reverse swaps the terminal's colours", "\x1b[7ma\n", true, []string{`height="19" fill="#24292f"`, `<text y="14" fill="#ffffff">`}},
		{"a line is a shape", "│\n", false, []string{`<path fill="#d3d7de" d="M0 0m4 0h1`}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			svg := draw(parse(test.capture, 0), newPalette(test.light))
			if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
				t.Errorf("not XML: %v", err)
			}
			for _, want := range test.want {
				if !strings.Contains(svg, want) {
					t.Errorf("no %s in\n%s", want, svg)
				}
			}
		})
	}
}
