package prose

import (
	"slices"
	"strings"
	"testing"

	"github.com/muesli/termenv"

	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

func TestWrap(t *testing.T) {
	tests := []struct {
		text  string
		width int
		want  []string
	}{
		{"", 5, []string{""}},
		{"one two three", 8, []string{"one two ", "three"}},
		{"abcdefghij", 4, []string{"abcd", "efgh", "ij"}},
		{`abcd\u202ee`, 8, []string{"abcd", `\u202ee`}},
		{"日本語", 5, []string{"日本", "語"}},
		{"a       b", 4, []string{"a   ", "    ", "b"}},
	}
	for _, test := range tests {
		if got := Wrap(test.text, test.width); !slices.Equal(got, test.want) {
			t.Errorf("Wrap(%q, %d) = %q, want %q", test.text, test.width, got, test.want)
		}
	}
}

func FuzzWrap(f *testing.F) {
	f.Add("rm x\rls \\x1 日本e\u0301 \U000e0041\xff", uint8(0))
	f.Fuzz(func(t *testing.T, raw string, extra uint8) {
		text, width := safe.Line(raw), 10+int(extra)
		lines := Wrap(text, width)
		if strings.Join(lines, "") != text {
			t.Fatalf("%q became %q", text, lines)
		}
		for _, line := range lines {
			if theme.Width(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	})
}

func TestRenderMarksOnlyEscapes(t *testing.T) {
	th := theme.New(termenv.Ascii, true)
	got := Render(th, th.Plain, `a\x1bb\\nc\xzz`)
	if want := "a" + th.Escape.Render(`\x1b`) + `b\\nc\xzz`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTail(t *testing.T) {
	for width, want := range map[int]string{20: "docs/日本語.md", 8: "…本語.md", 7: "…語.md", 1: "…"} {
		if got := Tail("docs/日本語.md", width); got != want {
			t.Errorf("at %d: got %q, want %q", width, got, want)
		}
	}
}
