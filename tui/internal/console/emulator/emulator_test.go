package emulator

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/muesli/termenv"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func open(t testing.TB, config Config) *Screen {
	if config.Size == (store.Size{}) {
		config.Size = store.Size{Columns: 30, Rows: 4}
	}
	s := New(config)
	t.Cleanup(s.Close)
	return s
}

func text(s *Screen, w Window) string {
	return strings.TrimRight(ansi.Strip(strings.Join(s.Picture(w).Rows, "\n")), "\n")
}

var whole = Window{Width: 30, Height: 4}

func TestPipedOutputIsText(t *testing.T) {
	for output, want := range map[string]string{
		"a\nb\r\nc":            "a\nb\nc",
		"rm x\rls  \n":         `rm x\rls`,
		"a\x1b[2Jb":            `a\x1b[2Jb`,
		"\x1b]52;c;eA==\a":     `\x1b]52;c;eA==\x07`,
		"a\u202eb\x9b\xff.":    `a\u202eb\x9b\xff.`,
		"\x1b[31mred\x1b[m 世界": "red 世界",
	} {
		for cut := range len(output) {
			s := open(t, Config{Piped: true})
			s.Write([]byte(output[:cut]))
			s.Write([]byte(output[cut:]))
			if got := text(s, whole); got != want {
				t.Errorf("%q cut at %d: got %q, want %q", output, cut, got, want)
			}
		}
	}
}

func TestATerminalIsEmulated(t *testing.T) {
	for output, want := range map[string]string{
		"old\x1b[2J\x1b[Hnew": "new",
		"a\u202eb":            `a\u202eb`,
		"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\": "link",
		"x\x1b[2000000000b":                        strings.Repeat("x", 30) + "\nx",
		"a\x1b[2000000000I\x1b[2000000000Zb":       "b",
	} {
		s := open(t, Config{})
		s.Write([]byte(output))
		if got := text(s, whole); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestWideCharactersWrapWithoutLoss(t *testing.T) {
	for lead := range 7 {
		s := open(t, Config{Size: store.Size{Columns: 6, Rows: 9}})
		want := strings.Repeat("a", lead) + "世界🚀b文書索引c"
		s.Write([]byte(want))
		if got := text(s, Window{Width: 6, Height: 9}); strings.ReplaceAll(got, "\n", "") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingIsConcealedAndNoColourMeansNone(t *testing.T) {
	s := open(t, Config{})
	s.Write([]byte("\x1b[8;31;44msecret\x1b]52;c;eA==\a"))
	p := s.Picture(Window{Width: 30, Height: 4, Profile: termenv.Ascii})
	if got := strings.ReplaceAll(p.Rows[0], reset, ""); got != "secret" || !strings.Contains(p.Warning, "clipboard") {
		t.Errorf("got %q with the warning %q", got, p.Warning)
	}
}

func TestASmallWindowShowsTheNewestRowsAndMarksACut(t *testing.T) {
	s := open(t, Config{})
	s.Write([]byte("1\r\n2\r\n3\r\n4\r\n5\r\n世界世界世界"))
	if got := text(s, Window{Width: 6, Height: 2}); got != "5\n世界 …" {
		t.Errorf("got %q", got)
	}
	if got := text(s, Window{Width: 6, Height: 2, Back: 99}); got != "1\n2" {
		t.Errorf("scrolled back: got %q", got)
	}
	s.Resize(store.Size{Columns: 30, Rows: 2})
	if got := text(s, whole); got != "5\n世界世界世界" {
		t.Errorf("resized: got %q", got)
	}
}

func TestQuestionsAreAnsweredOrDropped(t *testing.T) {
	unheard := open(t, Config{})
	unheard.Write([]byte(strings.Repeat("\x1b[6n\x1b[c\x1b]11;?\a", 200) + "on"))
	if got := text(unheard, whole); got != "on" {
		t.Errorf("got %q", got)
	}
	var got []byte
	asking := open(t, Config{Reply: func(b []byte) { runtime.Gosched(); got = append(got, b...) }})
	if asking.Write([]byte("ab\x1b[6n")); string(got) != "\x1b[1;3R" {
		t.Errorf("by the end of the write, got %q", got)
	}
}

func TestWhatIsNeverShownIsNotKept(t *testing.T) {
	s := open(t, Config{})
	s.Write([]byte("\x1b[?1049h" + strings.Repeat("line\r\n", 50) + "\x1b[3J\x1b[2J\x1bc\x1b[?1049h" + strings.Repeat("line\r\n", 50)))
	if kept := alternateScreen(s.vt).Scrollback().Len(); kept > 0 || !s.vt.IsAltScreen() {
		t.Errorf("%d lines of the alternate screen are kept", kept)
	}
	s.Write([]byte("\x1b[H\x1b]8;;https://example.com\ax"))
	if cell := s.vt.CellAt(0, 0); cell.Content != "x" || cell.Link.URL != "" {
		t.Errorf("the cell is %+v", cell)
	}
}

func TestAPanicIsContained(t *testing.T) {
	s := open(t, Config{})
	s.use(func(e *vt.Emulator) { e.RegisterCsiHandler('z', func(ansi.Params) bool { panic("fault") }) })
	s.Write([]byte("before\x1b[z"))
	s.Write([]byte("after"))
	if got, warning := text(s, whole), s.Picture(whole).Warning; got != "after" || warning == "" {
		t.Errorf("got %q with the warning %q", got, warning)
	}
}

func FuzzOnlyTextAndStylesComeOut(f *testing.F) {
	for _, seed := range []string{
		"\x1b[?1049h\x1b[5;9r\x1b[99;99H世\x1b[L", "\x1b]0;t\a\x1bPq\x1b\\\x9b2J", "e\u0301\u0301👨\u200d👩\u200d👧\u200b\ufe0f",
		"\x1b[?69h\x1b[3;5s世世世\x1b[2@\x1b[P", "\x1b(0lqk\x1b[38;2;1;2;3;4:3m\tx\b\b", "🇩\x1b[m🇪\u0085\u2028",
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	styles := regexp.MustCompile(`\x1b\[[0-9;:]*m`)
	f.Fuzz(func(t *testing.T, output []byte, piped bool) {
		s := open(t, Config{Piped: piped})
		s.Write(output)
		for _, width := range []int{7, 30} {
			rows := s.Picture(Window{Width: width, Height: 3, Back: 1}).Rows
			if len(rows) > 3 || slices.ContainsFunc(rows, func(row string) bool {
				plain := styles.ReplaceAllString(row, "")
				return safe.Line(plain) != plain || ansi.StringWidth(row) > width
			}) {
				t.Errorf("in %d columns: %q", width, rows)
			}
		}
	})
}
