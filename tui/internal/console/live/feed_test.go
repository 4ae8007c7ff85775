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
	for status, shown := range map[Status]bool{
		{Notice: "p1 is ready for your review: Add a", about: 1}:          false,
		{Notice: "child t2: p1 waits for your decision: Add a", about: 1}: false,
		{Notice: "p2 is ready for your review: Add a", about: 2}:          true,
		{Notice: "p1 is the name of a host that cannot be reached"}:       true,
	} {
		if got := status.News(onlyP2); (got == status.Notice) != shown {
			t.Errorf("%q gives %q", status.Notice, got)
		}
	}
}
