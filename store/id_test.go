package store

import (
	"strings"
	"testing"
)

func TestIDsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]TaskID{"": 0, "t1": 1, "t18446744073709551615": 1<<64 - 1} {
		var id TaskID
		check(t, id.UnmarshalText([]byte(text)))
		equal(t, id, want)
		equal(t, id.String(), text)
	}
	for _, text := range []string{"1", "t", "t0", "t01", "t+1", "t-1", "T1", "p1", "t1 ", "t18446744073709551616"} {
		if id := TaskID(5); id.UnmarshalText([]byte(text)) == nil || id != 0 {
			t.Errorf("%q was read as %d", text, id)
		}
	}
}

func TestDigests(t *testing.T) {
	const ofNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	var d Digest
	check(t, d.UnmarshalText([]byte(ofNothing)))
	equal(t, d, Sum(nil))
	equal(t, d.String(), ofNothing)
	equal(t, d.Short(), ofNothing[:12])
	for _, text := range []string{ofNothing[:12], ofNothing + "00", strings.Repeat("g", 64)} {
		if d.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	check(t, d.UnmarshalText(nil))
	equal(t, d.IsZero(), true)
}
