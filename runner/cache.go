package runner

import (
	"context"
	"time"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Cache is some folders that are kept for later sandboxes.
type Cache struct {
	// Project is empty for an agent, which every project shares.
	Project store.Text `json:"project"`
	// Kind says who filled it: "task", "setup", "go" or "agent".
	Kind    string       `json:"kind"`
	Folders []store.Text `json:"folders"`
	Size    int64        `json:"size"`
	Used    time.Time    `json:"used"`
}

// Caches lists those of every project, the latest used first.
func (c *Client) Caches(ctx context.Context) ([]Cache, error) {
	return call[[]Cache](ctx, c, wire.OpCaches, wire.None{})
}

// RemoveCaches deletes those of the project that holds dir, or all if dir is empty, and returns them.
func (c *Client) RemoveCaches(ctx context.Context, dir string) ([]Cache, error) {
	return call[[]Cache](ctx, c, wire.OpRemoveCaches, fromHere(store.Text(dir)))
}
