package termfilter

import (
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// through returns what a terminal gets from data in writes of a size, before
// and at the end.
func through(t testing.TB, data string, size int) (live, atClose string) {
	var out bytes.Buffer
	f := New(&out)
	for ; data != ""; data = data[min(size, len(data)):] {
		if _, err := f.Write([]byte(data[:min(size, len(data))])); err != nil {
			t.Fatal(err)
		}
		if len(f.held) > maxString {
			t.Fatalf("%d bytes are held", len(f.held))
		}
	}
	live = out.String()
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	return live, out.String()[len(live):]
}

var passed = []string{
	"plain\ttext\r\n\b\a", "café 漢字 👩\u200d💻 ❤\ufe0f",
	"\x1b[1;38;2;10;20;30mx\x1b[4:3m\x1b[m", "\x1b[2J\x1b[H\x1b[3;4f\x1b[K\x1b[2A\x1b7\x1b8\x1bM",
	"\x1b[?1049h\x1b[?25l\x1b[?1006;1000h\x1b[2;20r\x1b[5 q\x1b(0q\x1b(B\x0e\x0f",
}

var dropped = []string{
	"\x1b]0;title\a", "\x1b]2;títle\x1b\\", "\x1b]11;?\x1b\\", "\x1b[6n", "\x1b[c", "\x1b[>c", "\x1b[>0q", "\x1b[?2026$p",
	"\x1b[?u", "\x1b[>1u", "\x1b[>4;2m", "\x1b[22;0;0t", "\x1b[18t", "\x1bP+q544e\x1b\\", "\x1b[3J", "\x1b[?2048h",
	"\x1b]8;;http://example.com\x1b\\", "\x1b]7501;?\a", "\x1b]12;#eeeeee\a", "\x1b]66;w=1; \x1b\\", "\x1b[>4;?m", "\x1b[?1007l",
}

var refused = map[string]string{
	"\x1b]66;s=2;big\a":              `\x1b]66;s=2;big\x07`,
	"\x1b]52;c;aGk=\a":               `\x1b]52;c;aGk=\x07`,
	"\x1b]52;c;?\x1b\\":              `\x1b]52;c;?\x1b\`,
	"\x1b]11;#000000\a":              `\x1b]11;#000000\x07`,
	"\x1bPtmux;\x1b\x1b]52;c;aGk=\a": `\x1bPtmux;\x1b\x1b]52;c;aGk=\x07`,
	"\x1b_Gf=24\x1b\\":               `\x1b_Gf=24\x1b\`,
	"\x1b[21t":                       `\x1b[21t`,
	"\x1b[5i":                        `\x1b[5i`,
	"\x1b[?25;2l":                    `\x1b[?25;2l`,
	"\x1b[1;2;3;4;5T":                `\x1b[1;2;3;4;5T`,
	"\x1bc\x1bZ\x05\x1bkname":        `\x1bc\x1bZ\x05\x1bkname`,
	"\x9b6n \u009d52;c;aGk=\u009c":   `\x9b6n \u009d52;c;aGk=\u009c`,
	"exe\u202etxt caf\xe9 ":          `exe\u202etxt caf\xe9 `,
	"\x1b[6\x00n":                    `\x1b[6\x00n`,
	"\x1b]0;never ended\nnext":       `\x1b]0;never ended` + "\nnext",
	"\x1b\x1b[6n]52;c;aGk=":          `\x1b]52;c;aGk=`,
	"\xc2\x1b[6n\x9b":                `\xc2\x9b`,
}

func TestRulings(t *testing.T) {
	want := map[string]string{}
	for _, in := range passed {
		want[in] = in
	}
	for _, in := range dropped {
		want["a"+in+"b"] = "ab"
	}
	maps.Copy(want, refused)
	for in, want := range want {
		for _, size := range []int{1, 2, 3, len(in)} {
			if got, _ := through(t, in, size); got != want {
				t.Errorf("%q in writes of %d: got %q, want %q", in, size, got, want)
			}
		}
	}
}

func TestAnEndlessSequenceIsShown(t *testing.T) {
	for _, start := range []string{"]0;", "[", "P"} {
		body := start + strings.Repeat("1", 3*maxString)
		if got, _ := through(t, "\x1b"+body, 100); got != `\x1b`+body {
			t.Errorf("after %q, got %d bytes that begin %.12q", start, len(got), got)
		}
	}
}

func TestCloseUndoesWhatWasLeft(t *testing.T) {
	for in, want := range map[string]string{
		"plain": "",
		"\x1b[31mred\x1b[0m\x1b[?1049h\x1b[?1049l": "",
		"\x1b[8m":                         "\x1b[0m",
		"\x1b[?25l\x1b[?1049;2004h":       "\x1b[?1049l\x1b[?2004l\x1b[?25h",
		"\x1b(0\x1b=\x1b[2;5r\x1b[4h\x0e": "\x1b(B\x1b[4l\x1b>\x1b7\x1b[r\x1b8\x0f",
		"\x1b]52;c;":                      `\x1b]52;c;`,
		"\xe6\xbc":                        `\xe6\xbc`,
	} {
		if _, got := through(t, in, 1); got != want {
			t.Errorf("after %q: got %q, want %q", in, got, want)
		}
	}
}

// Restoring the cursor brings back the style that was saved with it, so a
// reset before that has reset nothing.
func TestRestoredCursorBringsBackItsStyle(t *testing.T) {
	for _, in := range []string{"\x1b[8m\x1b7\x1b[0m\x1b8", "\x1b[8m\x1b[?1049h\x1b[0m", "\x1b[8m\x1b[s\x1b[m\x1b[u"} {
		if _, got := through(t, in, 1); !strings.HasSuffix(got, "\x1b[0m") {
			t.Errorf("after %q: got %q", in, got)
		}
	}
}

func TestInterrupt(t *testing.T) {
	f := New(io.Discard)
	if _, err := f.Write([]byte("\x1b[?1049h\x1b[8mprompt")); err != nil {
		t.Fatal(err)
	}
	if first, second := f.Interrupt(), f.Interrupt(); first != "\x1b[0m\r\n" || second != "" || !f.FullScreen() {
		t.Errorf("got %q, then %q, full screen %v", first, second, f.FullScreen())
	}
}

// The output is read by another parser than the filter's own.
func FuzzFilter(f *testing.F) {
	for _, seed := range append(passed, dropped...) {
		f.Add(seed, uint8(1))
	}
	for seed := range refused {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, data string, size uint8) {
		live, atClose := through(t, data, int(size)+1)
		if whole, _ := through(t, data, len(data)); whole != live {
			t.Fatalf("in pieces %q, and whole %q", live, whole)
		}
		out := live + atClose
		if !utf8.ValidString(out) {
			t.Fatalf("%q is not UTF-8", out)
		}
		fail := func(what string) { t.Fatalf("%s passed in %q", what, out) }
		parser := ansi.NewParser()
		parser.SetHandler(ansi.Handler{
			Print: func(r rune) {
				if r >= 0x7f && r <= 0x9f || r == '\u202e' {
					fail("a control character")
				}
			},
			Execute: func(b byte) {
				if b < bel || b > shiftIn {
					fail("a control byte")
				}
			},
			HandleCsi: func(cmd ansi.Cmd, _ ansi.Params) {
				if strings.IndexByte("cinptxy", cmd.Final()) >= 0 || cmd.Prefix() != 0 && cmd.Final() != 'h' && cmd.Final() != 'l' {
					fail("a query")
				}
			},
			HandleOsc: func(int, []byte) { fail("an OSC") },
			HandleDcs: func(ansi.Cmd, ansi.Params, []byte) { fail("a DCS") },
			HandleApc: func([]byte) { fail("an APC") },
			HandlePm:  func([]byte) { fail("a PM") },
			HandleSos: func([]byte) { fail("an SOS") },
		})
		parser.Parse([]byte(out))
		if parser.StateName() != "GroundState" {
			fail("an unfinished sequence")
		}
	})
}
