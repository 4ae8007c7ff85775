package cli

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzFlagValues(f *testing.F) {
	for _, text := range []string{"7d", "1h30m", "yesterday", "2030-01-31 14:30", "8080:3000", "a:b.go:1,2"} {
		f.Add(text)
	}
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		since, ok := parseMoment(text, now, false)
		if until, _ := parseMoment(text, now, true); ok && (until.Before(since) || since.After(now) && !strings.ContainsAny(text, "-:")) {
			t.Errorf("%q runs from %v to %v", text, since, until)
		}
		if lifetime := parseLifetime(text); lifetime < 0 && !strings.HasPrefix(text, "-") {
			t.Errorf("%q lasts %v", text, lifetime)
		}
		if local, port, err := parsePorts(text); err == nil && (port < 1 || max(local, port) > 65535) {
			t.Errorf("%q leads from %d to %d", text, local, port)
		}
		if picks, err := (&selectionFlags{hunks: []string{text}}).picks(); err == nil && (picks[0].Path == "" || slices.Min(picks[0].Hunks) < 1) {
			t.Errorf("%q picks %v", text, picks)
		}
	})
}
