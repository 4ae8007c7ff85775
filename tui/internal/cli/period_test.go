package cli

import (
	"testing"
	"time"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2030, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		"90m": "03-10 08:30", "0s": "03-10 10:00", "7d": "03-03 10:00", "1w": "03-03 10:00", "yesterday": "03-08 22:00", "09:15": "03-10 07:15",
		"2030-01-31": "01-30 22:00", "2030-01-31 14:30:00": "01-31 12:30", "2030-01-31T14:30:00Z": "01-31 14:30",
		"": "", "-1h": "", "7": "", "d": "", "9999999d": "", "2030-02-30": "", "25:00": "",
	} {
		if got, ok := parseMoment(text, now, false); ok != (want != "") || ok && got.UTC().Format("01-02 15:04") != want {
			t.Errorf("%q: got %s, %v", text, got.UTC(), ok)
		}
	}
	if got, _ := parseMoment("today", now, true); got.Sub(now) != 12*time.Hour {
		t.Errorf("today ends at %s", got)
	}
}
