package cli

import (
	"slices"
	"testing"
	"time"

	"agentgate/store"
)

func TestStandingNotices(t *testing.T) {
	var all []store.Record
	for i, together := range [][]store.Event{
		{store.Notice{Text: "of an earlier sandbox"}},
		{store.Started{}, store.Notice{Text: "at the start"}},
		{store.Notice{Text: "of p1"}, store.Proposed{Proposal: 1}},
		{store.Notice{Text: "of p2"}, store.Decision{Proposal: 1, State: store.Cancelled}, store.Proposed{Proposal: 2}},
		{store.Notice{Text: "of p2"}, store.Alert{Anomaly: "loop", Message: "again"}},
		{store.Judged{Kind: store.KindExec, Verdict: store.Allow}, store.Judged{Kind: store.KindExec, Subject: store.Words{"id"}, Verdict: store.Deny, Rule: "r"}},
	} {
		for _, event := range together {
			all = append(all, store.Record{Time: time.Unix(int64(i), 0), Event: event})
		}
	}
	if got, want := standingNotices(all), []string{"at the start", "of p2", "loop: again", "deny on the exec id; rule: r"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
