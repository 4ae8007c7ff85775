package runner

import (
	"context"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Grant is a remembered approval that still holds.
type Grant struct {
	// ID is that of the proposal whose approval made the grant.
	ID      store.ProposalID `json:"id"`
	Task    store.TaskID     `json:"task"`
	Project store.Text       `json:"project"`
	// Kind is the kind of request that its rules are for.
	Kind store.Kind `json:"kind"`
	store.Grant
}

// Grants lists the grants that hold, oldest first.
func (c *Client) Grants(ctx context.Context) ([]Grant, error) {
	return call[[]Grant](ctx, c, wire.OpGrants, wire.None{})
}

// Revoke ends a grant, at once in running tasks too.
func (c *Client) Revoke(ctx context.Context, id store.ProposalID) error {
	return order(ctx, c, wire.OpRevoke, id)
}

// A Tightening narrows a task by a role, a phase or both, on top of those it has.
type Tightening struct {
	Task  store.TaskID `json:"task"`
	Role  string       `json:"role,omitempty"`
	Phase string       `json:"phase,omitempty"`
}

// Tighten narrows what a live task may run and propose from now on. What its
// sandbox already shows it, and its limits, stay.
func (c *Client) Tighten(ctx context.Context, t Tightening) (store.Task, error) {
	return call[store.Task](ctx, c, wire.OpTighten, t)
}
