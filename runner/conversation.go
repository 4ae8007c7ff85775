package runner

import (
	"context"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Review says that a change is being reviewed, and returns when it is decided or
// ctx ends. Until then no later turn of its agent replaces it.
func (c *Client) Review(ctx context.Context, id store.ProposalID) error {
	return order(ctx, c, wire.OpReview, id)
}

// NoResume returns a client whose decisions all have NoResume set, for a caller
// that will resume the task itself.
func (c *Client) NoResume() *Client {
	held := *c
	held.noResume = true
	return &held
}
