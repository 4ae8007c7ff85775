package syntax

import (
	"context"
	"slices"
	"strings"
	"testing"
)

func pieces(lines []string, spans [][]Span, class Class) []string {
	var found []string
	for i, line := range spans {
		for _, s := range line {
			if s.Class == class {
				found = append(found, lines[i][s.Start:s.End])
			}
		}
	}
	return found
}

func TestMatchAgreesWithChroma(t *testing.T) {
	for name := range strings.FieldsSeq("a.go a.h a.php5 ls.1 Makefile Makefile.in Dockerfile.dev .bashrc a.c.orig CMakeLists.txt notes") {
		if got, want := match(name), registry().Match(name); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestColour(t *testing.T) {
	tests := []struct {
		name, source string
		class        Class
		want         []string
	}{
		{"a.go", "func f() {\n\treturn `a\nb`\n}", Keyword, []string{"func", "return"}},
		{"raw.go", "x := `a\nb`", String, []string{"`a", "b`"}},
		{"latin1.go", "x := \"caf\xe9\" // 日本\r", Comment, []string{"// 日本"}},
		{"long.go", "var x = \"" + strings.Repeat("x", longestLine) + "\"\nconst y = 1", Keyword, []string{"const"}},
		{"README.md", "# Title\n\n```go\nvar x int\n```", Keyword, []string{"# Title", "var"}},
		{"page.html", "<script>\nreturn 1\n</script>", Keyword, []string{"return"}},
		{"bin/tool", "#!/usr/bin/env python3\nimport os", Keyword, []string{"import"}},
		{"ci.yml", "on: push # why", Comment, []string{"# why"}},
		{"notes", "func main", Keyword, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			lines := strings.Split(test.source, "\n")
			spans := Detect(test.name, lines[0]).Colour(t.Context(), lines)
			if got := pieces(lines, spans, test.class); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestColourStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	lines := []string{"package a", "var b int"}
	if got := pieces(lines, Detect("a.go", "").Colour(ctx, lines), Keyword); got != nil {
		t.Errorf("went on to find %q", got)
	}
}

func FuzzColour(f *testing.F) {
	f.Add("a.go", "x := `a\n\xff` /* b")
	f.Add("a.md", "```sh\necho $(\n```\n")
	f.Add("a.rst", ".. code:: go\n\n  var x\n")
	f.Fuzz(func(t *testing.T, name, source string) {
		lines := strings.Split(source, "\n")
		for i, spans := range Detect(name, lines[0]).Colour(t.Context(), lines) {
			end := int32(0)
			for _, s := range spans {
				if s.Start < end || s.End <= s.Start || int(s.End) > len(lines[i]) {
					t.Fatalf("line %q has spans %v", lines[i], spans)
				}
				end = s.End
			}
		}
	})
}

func TestWhatLiesPastTheLimitIsPlain(t *testing.T) {
	lines := slices.Repeat([]string{"#" + strings.Repeat("x", longestLine-1)}, 2*longestSource/longestLine)
	spans := Detect("a.py", "").Colour(t.Context(), lines)
	if len(spans) != len(lines) || spans[0] == nil || spans[len(spans)-1] != nil {
		t.Errorf("%d lines have spans from %v to %v", len(spans), spans[0], spans[len(spans)-1])
	}
}
