package supervisor

import (
	"testing"

	"agentgate/store"
)

func TestNewsNamesWhatWasLeftOut(t *testing.T) {
	hunks := []store.Hunk{{{New: 0}}, {{New: 40}}}
	got := news(store.Proposal{
		ID: 7, State: store.Approved,
		Request: store.Request{Change: &store.Change{Files: []store.File{{Path: "a", Hunks: hunks}, {Path: "b", Hunks: hunks}, {Path: "c", Hunks: hunks}}}},
		Decision: &store.Decision{
			Reason:    "too much",
			Selection: store.Selection{{Path: "a", Hunks: []int{1}}, {Path: "c"}},
			Comments:  []store.Comment{{Path: "b", Line: 3, Text: "why?"}},
		},
	})
	if want := "p7 was approved in part: too much\n  denied: a, hunk 2 (line 41)\n  denied: b\n  b:3: why?"; string(got) != want {
		t.Errorf("got %q", got)
	}
}
