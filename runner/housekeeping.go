package runner

import (
	"context"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Verify implements [store.Reader].
func (c *Client) Verify(ctx context.Context) (store.Report, error) {
	return c.Audit(ctx, store.AuditQuery{})
}

// Audit implements [store.Reader].
func (c *Client) Audit(ctx context.Context, q store.AuditQuery) (store.Report, error) {
	return call[store.Report](ctx, c, wire.OpAudit, q)
}

// Attest implements [store.Source].
func (c *Client) Attest(ctx context.Context, task store.TaskID) (store.Attestation, error) {
	return call[store.Attestation](ctx, c, wire.OpAttest, task)
}

// Originals implements [store.Source].
func (c *Client) Originals(ctx context.Context, q store.RecordQuery) ([]store.Original, error) {
	return call[[]store.Original](ctx, c, wire.OpOriginals, q)
}

// Prune deletes what old tasks hold in the journal, but for those that are still needed.
func (c *Client) Prune(ctx context.Context, p store.Pruning) (store.PruneReport, error) {
	return call[store.PruneReport](ctx, c, wire.OpPrune, p)
}
