package audit

import (
	"reflect"
	"testing"
	"time"

	"agentgate/store"
)

func TestByRule(t *testing.T) {
	p, start := newPast(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ask := func(id store.ProposalID) store.Proposed {
		return store.Proposed{Proposal: id, Rule: "asks", Request: store.Request{Kind: store.KindChange}}
	}
	applied := func(id store.ProposalID) store.Decision {
		return store.Decision{Proposal: id, State: store.Approved, Landing: &store.Landing{}}
	}
	allowed := store.Judged{Kind: store.KindExec, Verdict: store.Allow, Rule: "allows"}
	p.add( // one a minute
		ask(9), ask(1), ask(2), ask(3), ask(4),
		applied(1), store.Outcome{Proposal: 1}, store.Outcome{Proposal: 1, Error: "an undo failed"},
		applied(2), store.Outcome{Proposal: 2, Error: "rolled back"},
		store.Decision{Proposal: 3, State: store.Denied}, store.Decision{Proposal: 4, State: store.Cancelled}, applied(9),
		allowed, allowed, store.Judged{Kind: store.KindExec, Verdict: store.Deny, Rule: "denies"},
	)
	for i := range p.records {
		p.records[i].Time = start.Add(time.Duration(i) * time.Minute)
	}
	got, err := ByRule(p.all, Period{Since: start.Add(2 * time.Minute)}, start.Add(time.Hour))
	want := []Rule{
		{Kind: store.KindChange, Rule: "asks", Asked: 4, Approved: 1, Denied: 1, Lapsed: 1, Pending: 1, Waited: 75 * time.Minute, Median: 7 * time.Minute, Longest: 57 * time.Minute},
		{Kind: store.KindExec, Rule: "denies", Refused: 1},
		{Kind: store.KindExec, Rule: "allows", Allowed: 1},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
