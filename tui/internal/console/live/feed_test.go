package live

import (
	"testing"

	"agentgate/store"
)

func TestANoticeOfAProposalEndsWithItsDecision(t *testing.T) {
	onlyP2 := func(id store.ProposalID) *store.Proposal {
		if id != 2 {
			return nil
		}
		return &store.Proposal{}
	}
	for notice, shown := range map[store.Text]bool{
		"p1 is ready for your review: Add a": false,
		"p2 is ready for your review: Add a": true,
		"t1 started the child t2: echo p1":   true,
		"some output was skipped":            true,
	} {
		if got := (Status{Notice: notice}).News(onlyP2); (got == notice) != shown {
			t.Errorf("%q gives %q", notice, got)
		}
	}
}
