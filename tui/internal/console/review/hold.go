package review

import (
	"context"

	"agentgate/store"
)

// keepHold tells the supervisor for as long as the operator is at work on an
// agent's change, so that no later turn replaces it under their hands.
func (m *Model) keepHold() {
	c, isChange := m.body.(*change)
	want := isChange && m.review != nil && m.task.Agent != "" && m.proposal.State == store.Pending &&
		(m.focused || m.prompt != nil || m.busy || m.reason != "" || c.diff.Selecting() || len(c.comments()) > 0)
	switch {
	case want && m.letGo == nil:
		var ctx context.Context
		ctx, m.letGo = context.WithCancel(m.ctx)
		// If it fails the change may be replaced, which the review then shows.
		go func(id store.ProposalID) { _ = m.review(ctx, id) }(m.proposal.ID)
	case !want && m.letGo != nil:
		m.letGo()
		m.letGo = nil
	}
}
