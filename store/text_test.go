package store

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"", "caf\xe9", "\x1b[2J\x9b\u202e", `"\udc80\`, "😀\U000e0041", "\xed\xb2\x80", "\ufffd",
		`"\ud83d\ude00\ud83d"`, `"\u00e9\/\b"`, `"\u12"`, `"\ud83d\"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		data := must(json.Marshal(Text(s)))
		if !utf8.Valid(data) || strings.ContainsFunc(string(data), escaped) {
			t.Fatalf("%q is not safe to print", data)
		}
		var back Text
		check(t, json.Unmarshal(data, &back))
		equal(t, string(back), s)

		// Read as JSON, s must mean what it does to any other program.
		var plain string
		_ = back.UnmarshalJSON([]byte(s))
		if strings.HasPrefix(s, `"`) && json.Unmarshal([]byte(s), &plain) == nil && !strings.ContainsRune(plain, utf8.RuneError) {
			check(t, json.Unmarshal([]byte(s), &back))
			equal(t, string(back), plain)
		}
	})
}

func TestTextEscapesEveryControlAndFormatCharacter(t *testing.T) {
	for _, table := range []*unicode.RangeTable{unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp} {
		for _, span := range table.R16 {
			for r := rune(span.Lo); r <= rune(span.Hi); r += rune(span.Stride) {
				if !escaped(r) {
					t.Errorf("%U is not escaped", r)
				}
			}
		}
	}
	equal(t, string(must(Text("é\xe9\n\t\u202e\U000e0041").MarshalJSON())), `"é\udce9\n\u0009\u202e\udb40\udc41"`)
}

func TestAShellReadsWordsBack(t *testing.T) {
	words := Words{"plain", "", "a b", "it's", "$HOME", "*", "a\nb", "caf\xe9", `\`, "~"}
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+words.String()).Output()
	check(t, err)
	equal(t, string(out), strings.Join(words, "\x00")+"\x00")
}
