package safe

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"":                      "",
		"café 漢字 e\u0301 🙂":     "café 漢字 e\u0301 🙂",
		`back\slash`:            `back\slash`,
		"rm x\rls  ":            `rm x\rls  `,
		"a\tb\n":                `a\tb\n`,
		"\x1b[2J":               `\x1b[2J`,
		"\x1b]52;c;aGk=\a":      `\x1b]52;c;aGk=\x07`,
		"\x00\x7f":              `\x00\x7f`,
		"\x9b31m \u009b31m":     `\x9b31m \u009b31m`,
		"caf\xe9":               `caf\xe9`,
		"\ufffd":                "\ufffd",
		"exe\u202etxt\u2028":    `exe\u202etxt\u2028`,
		"\ufeffa\u200bb\u3164":  `\ufeffa\u200bb\u3164`,
		"tag\U000e0041":         `tag\U000e0041`,
		"❤\ufe0f":               "❤\ufe0f",
		"❤\ufe0f\ufe0f a\ufe0f": "❤\ufe0f" + `\ufe0f a\ufe0f`,
		"🙂\ufe01\U000e0100\xff": `🙂\ufe01\U000e0100\xff`,
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestBlockKeepsLayout(t *testing.T) {
	if got, want := Block("a\tb\r\n\x1b"), "a\tb\\r\n\\x1b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpans(t *testing.T) {
	want := []Span{{"a\t", false, 0, 2}, {`\u202e`, true, 2, 5}, {"é", false, 5, 7}, {`\r`, true, 7, 8}}
	if got := slices.Collect(Spans("a\t\u202eé\r")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPath(t *testing.T) {
	for in, want := range map[string]string{
		"src/-é.go": "src/-é.go",
		"":          `""`,
		"a b":       `"a b"`,
		"a\u00a0b":  `"a\u00a0b"`,
		"a\nb":      `"a\nb"`,
		`a\nb`:      `"a\\nb"`,
		`"a"`:       `"\"a\""`,
	} {
		if got := Path(in); got != want {
			t.Errorf("Path(%q) = %s, want %s", in, got, want)
		}
	}
}

func TestBashReadsCommandBack(t *testing.T) {
	args := []string{"plain", "", "two words", "it's", `a\nb`, "a\nb", "'\r\\", "$HOME `id` *", "\x1b[2J", "\xe9a", "\u202e1", "a\u00a0b", "\u3164"}
	cmd := exec.Command("bash", "-c", `printf '%s\0' `+Command(args))
	cmd.Env = []string{"LC_ALL=C.UTF-8"}
	out, err := cmd.Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, args) {
		t.Errorf("bash read %s as %q (%v)", Command(args), got, err)
	}
}

func FuzzEscapes(f *testing.F) {
	for _, seed := range []string{"plain", "a\x1b[2J\r\n\t", "\xc2\x9b\x9b\xe2\x80", "❤\\\ufe0f\"\ufe0f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, got := range []string{Line(s), Path(s), Command([]string{s})} {
			if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
				t.Fatalf("%q became %q", s, got)
			}
			if Line(got) != got {
				t.Fatalf("%q changes when escaped again", got)
			}
		}
		if path := Path(s); path != s {
			if back, err := strconv.Unquote(path); err != nil || back != s {
				t.Fatalf("Path(%q) = %s, which reads back as %q (%v)", s, path, back, err)
			}
		}
		end := 0
		for span := range Spans(s) {
			if span.Start != end || !span.Escape && span.Text != s[span.Start:span.End] {
				t.Fatalf("span %v does not continue %q at %d", span, s, end)
			}
			end = span.End
		}
		if end != len(s) {
			t.Fatalf("the spans of %q end at %d", s, end)
		}
	})
}
