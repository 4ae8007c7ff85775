package risk_test

import (
	"testing"
	"unicode/utf8"

	"agentgate/boundary/risk"
)

func TestClear(t *testing.T) {
	for _, c := range []struct {
		text, want string
		removed    int
	}{
		{"a\tb\r\nc\n", "a\tb\r\nc\n", 0},
		{"👩\u200d💻 ❤️ می\u200cخواهم 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", "", 0},
		{"\x1b[1;31mred\x1b[0m", "red", 2},
		{"\x1b]52;c;eA==\a", "]52;c;eA==", 2},
		{"rm x\rls\x00\u0085\x9b\f", "rm xls", 5},
		{"a\u202eb\u200bc\ufeff\U000e0041\U000e0042", "abc", 5},
		{"😀\ufe00\ufe01\u200b\ufe02", "😀\ufe00", 3},
	} {
		if c.removed == 0 {
			c.want = c.text
		}
		if got, removed := risk.Clear(c.text); got != c.want || removed != c.removed {
			t.Errorf("%+q gives %+q and %d, want %+q and %d", c.text, got, removed, c.want, c.removed)
		}
	}
}

func FuzzClear(f *testing.F) {
	f.Add("a\x1b\x1b[0m[2J\xe2\x00\x80\xae\r\u200b\n")
	f.Fuzz(func(t *testing.T, text string) {
		cleared, _ := risk.Clear(text)
		if again, removed := risk.Clear(cleared); removed > 0 || !utf8.ValidString(cleared) {
			t.Fatalf("%+q gives %+q, and then %+q", text, cleared, again)
		}
	})
}
