package diffview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview/syntax"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

func TestInvisibleChangesAreNamed(t *testing.T) {
	windows := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	tests := []struct {
		name, old, now string
		want, absent   []string
	}{
		{"CRLF throughout", "a\r\nb\r\n", "a\r\nc\r\n", []string{"+ c "}, []string{`\r`, "line ends"}},
		{"only line ends", "a\nb\n", "a\r\nb\r\n", []string{"only line ends change: LF → CRLF", `+ a\r`}, nil},
		{"line ends and more", "a\r\nb\r\n", "a\nc\n", []string{"· line ends change: CRLF → LF"}, []string{"only"}},
		{"one hunk of line ends", numbered(20), windows(numbered(1)) + numbered(20, 19)[7:], []string{"hunk 1/2  only line ends change"}, nil},
		{"new with CRLF", "", "a\r\n", []string{"CRLF line ends"}, []string{`\r`}},
		{"a mark kept", "\ufeffa\n", "\ufeffb\n", []string{"+ b "}, []string{`\ufeff`, "byte order"}},
		{"a mark added", "a\n", "\ufeffa\n", []string{"a byte order mark is added", `+ \ufeffa`}, nil},
		{"last newline removed", "a\n", "a", []string{"the last newline is removed"}, nil},
		{"last newline added", "a", "a\n", []string{"the missing last newline is added"}, nil},
		{"last newline still missing", "a\nz", "b\nz", []string{"no newline at the end"}, nil},
		{"Latin-1", "caf\xe9\nb\n", "caf\xe9\nc\n", []string{`caf\xe9`}, nil},
		{"a pile of marks", "", "e" + strings.Repeat("\u0301", 17) + "\n", []string{`e\u0301\u0301`}, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := new(shelf)
			screen := shown(open(s, Look{Width: 80, Height: 30}, s.file("f", test.old, test.now)))
			for _, want := range test.want {
				if !strings.Contains(screen, want) {
					t.Errorf("no %q in\n%s", want, screen)
				}
			}
			for _, absent := range test.absent {
				if strings.Contains(screen, absent) {
					t.Errorf("%q in\n%s", absent, screen)
				}
			}
		})
	}
}

func TestColumnsLineUp(t *testing.T) {
	s := new(shelf)
	m := open(s, Look{Width: 60, Height: 20}, s.file("f", "", "abcd\t|\n日本\t|\n😀x\t\t|\ne\u0301\t\t|\n⚠\ufe0f\t\t|\n"))
	var columns []int
	for line := range strings.Lines(shown(m)) {
		if left, _, ok := strings.Cut(line, "|"); ok {
			// By cluster or by character, as terminals differ.
			columns = append(columns, ansi.StringWidth(left), ansi.StringWidthWc(left))
		}
	}
	if len(columns) != 10 || slices.Min(columns) != slices.Max(columns) {
		t.Errorf("the bars stand in columns %v of\n%s", columns, shown(m))
	}
}

func TestStyles(t *testing.T) {
	s := new(shelf)
	m := open(s, Look{Width: 80, Height: 20}, s.file("a.go", "return f(a, old)\n", "return f(a, fresh)\n\x1b\n"))
	finish(m, m.Search("f("))
	screen, added := strings.Join(m.View(true), "\n"), m.pens.changed[after]
	for what, want := range map[string]string{
		"keyword":      added.plain[syntax.Keyword].write("return"),
		"new word":     added.word[syntax.Plain].write("fresh"),
		"old word":     m.pens.changed[before].word[syntax.Plain].write("old"),
		"escape":       m.pens.escape.write(`\x1b`),
		"search match": m.pens.match.write("f("),
	} {
		if !strings.Contains(screen, want) {
			t.Errorf("the %s is not drawn as %q in %q", what, want, screen)
		}
	}
}

func TestOf256ColoursNoDarkLineIsRedOrGreenAllOver(t *testing.T) {
	for s, loud := range map[side]string{before: "48;5;52", after: "48;5;22"} {
		g := newPens(theme.New(termenv.ANSI256, true)).changed[s]
		has := func(p pen) bool { return strings.Contains(string(p), loud) }
		if slices.ContainsFunc(g.plain[:], has) || !has(g.sign) || !has(g.word[syntax.Plain]) {
			t.Errorf("lines are %q, the sign %q and words %q", g.plain, g.sign, g.word)
		}
	}
}

func TestChangedWords(t *testing.T) {
	long := strings.Repeat("x ", mostWords)
	tests := []struct{ old, now, want string }{
		{"a := f(x, y)", "a := g(x, z)", "g|z"},
		{"is returned when it fails", "is what you get when it fails", "what you get"},
		{"caf\xe9 one two", "caf\xe8 one two", "\xe8"},
		{"日本語のテキスト", "日本人のテキスト", "人"},
		{"\tl.lazyInit()", "\tl.setUp()", "setUp"},
		{"nothing in common", "with(the.other)", ""},
		{long + "a" + long, long + "b" + long, "b"},
	}
	for _, test := range tests {
		var got []string
		if words, alike := compare(test.old, test.now); alike {
			for _, e := range words[after] {
				got = append(got, test.now[e.start:e.end])
			}
		}
		if strings.Join(got, "|") != test.want {
			t.Errorf("%.30q → %.30q marks %q, want %q", test.old, test.now, got, test.want)
		}
	}
}

func TestHunksThatDoNotFitAreNotShown(t *testing.T) {
	s := new(shelf)
	f := s.file("f", "a\n", "b\n")
	f.Hunks = []store.Hunk{{{Old: 5, OldEnd: 9, New: 5, NewEnd: 6}}}
	m := open(s, Look{Width: 80, Height: 20}, f)
	if screen := shown(m); !strings.Contains(screen, "cannot be shown: its hunks do not fit") || !m.Files()[0].Unreadable() {
		t.Errorf("got\n%s", screen)
	}
}

var hostileLine = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "word ", ",", "\t", "日本", "😀", "e\u0301", "\x1b[2J", "\x1b]52;c;eA==\a", "\rx", "\x9b", "\u009b", "\u202e", "\xff", "\xe6\x97",
	}), 0, 12).Draw(t, "pieces")
	return strings.Repeat(strings.Join(pieces, ""), rapid.SampledFrom([]int{1, 1, 1, 5, 60}).Draw(t, "times"))
})

// Whatever the width, the parts of a wrapped line are the line.
func TestEverythingCanBeRead(t *testing.T) {
	blanks := strings.NewReplacer(" ", "", "\t", "")
	rapid.Check(t, func(t *rapid.T) {
		line, s := hostileLine.Draw(t, "line"), new(shelf)
		m := open(s, Look{Width: rapid.IntRange(20, 120).Draw(t, "width"), Height: 2000}, s.file("f", "", "."+line+"\n"))
		var got string
		for row := range strings.Lines(shown(m)) {
			if _, text, ok := strings.Cut(strings.TrimSuffix(row, "\n"), "│"); ok {
				got += text
			}
		}
		if want := "+." + safe.Block(line); blanks.Replace(got) != blanks.Replace(want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestAnyKeysAtAnySize(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	look := rapid.Custom(func(t *rapid.T) Look {
		width := rapid.IntRange(24, 200).Draw(t, "width")
		return Look{width, rapid.IntRange(1, 24).Draw(t, "height"), width > 90 && rapid.Bool().Draw(t, "split"), rapid.Bool().Draw(t, "cut")}
	})
	rapid.Check(t, func(t *rapid.T) {
		s, files := new(shelf), []store.File(nil)
		for i := range rapid.IntRange(1, 3).Draw(t, "files") {
			text := func() string {
				return strings.Join(rapid.SliceOfN(hostileLine, 0, 2).Draw(t, "head"), "\n") + numbered(rapid.IntRange(0, 12).Draw(t, "lines")) + hostileLine.Draw(t, "tail")
			}
			files = append(files, s.file(fmt.Sprint(i, hostileLine.Draw(t, "name")), text(), text()))
		}
		m := open(s, look.Draw(t, "look"), files...)
		acts := []func(){
			func() { m.Move(1) }, func() { m.Move(-3) }, func() { m.Page(1) }, func() { m.Page(-1) }, m.End, m.NextHunk, m.PreviousHunk,
			m.NextFile, m.PreviousFile, m.Toggle, m.ToggleViewed, m.Witness, func() { m.Widen(1) }, func() { m.Widen(-1) }, func() { m.Pan(1) },
			func() { m.SetLook(look.Draw(t, "look")) }, func() { finish(m, m.Search("word")) }, func() { finish(m, m.NextMatch(-1)) },
			func() {
				c, _ := m.CommentHere()
				c.Text = "a remark that is long enough to wrap\x1b"
				m.SetComment(c)
			},
		}
		for _, act := range rapid.SliceOfN(rapid.IntRange(0, len(acts)-1), 1, 12).Draw(t, "acts") {
			acts[act]()
			finish(m, nil)
			lines := m.View(true)
			for _, line := range lines {
				if text := styles.ReplaceAllString(line, ""); theme.Width(line) > m.width || safe.Line(text) != text {
					t.Fatalf("%q is unsafe, or wider than %d", line, m.width)
				}
			}
			if len(lines) > m.height || strings.Count(strings.Join(lines, ""), "▌") != 1 {
				t.Fatalf("no one cursor in %d lines:\n%s", m.height, shown(m))
			}
		}
	})
}

// The rows of any layout hold each edited line once, and lines in order.
func TestLayoutShowsTheStoredHunks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edited := rapid.SliceOfNDistinct(rapid.IntRange(1, 80), 1, 8, rapid.ID).Draw(t, "edited")
		old, now := numbered(rapid.IntRange(77, 83).Draw(t, "lines")), numbered(80, edited...)
		f := new(shelf).file("f", old, now)
		c, err := newContent(old, now, f)
		if err != nil {
			t.Fatal(err)
		}
		l := layOut(f.Hunks, plan{rapid.Bool().Draw(t, "split"), rapid.SampledFrom(contexts[:]).Draw(t, "context"), c.shape})
		var count [2]int
		last := [2]int{none, none}
		for i := range l.rows {
			r := l.row(i)
			if l.find(r) != i {
				t.Fatalf("row %d is found at %d", i, l.find(r))
			}
			if r.kind == unchanged && c.texts[before].line(r.line[before]) != c.texts[after].line(r.line[after]) {
				t.Fatalf("lines %v are shown as the same", r.line)
			}
			for s, line := range r.line {
				if line == none {
					continue
				}
				if line <= last[s] || l.context > 80 && line != last[s]+1 {
					t.Fatalf("line %d follows %d", line, last[s])
				}
				if last[s] = line; r.kind == changed {
					count[s]++
				}
			}
		}
		if added, removed := f.Counts(); count != [2]int{removed, added} {
			t.Fatalf("shows %v changed lines of -%d +%d", count, removed, added)
		}
	})
}

func TestPlain(t *testing.T) {
	s := new(shelf)
	m := New(t.Context(), s, theme.New(0, true), []store.File{s.file("a\nb", "x\n\tsame\n", "\x1b[2J\n\tsame")}, []store.Risk{{Path: "a\nb", Message: "Why.\a"}})
	var out strings.Builder
	if err := m.Plain()(&out); err != nil {
		t.Fatal(err)
	}
	const want = `
=== "a\nb" (modified)
! Why.\x07
@@ hunk 1/1, line 1 @@
-x
-	same
+\x1b[2J
+	same
\ the last newline is removed
`
	if out.String() != want {
		t.Errorf("got%s\nwant%s", out.String(), want)
	}
}
