package runner

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Client calls the supervisor of one [Home], and starts it when it is not
// running, or in place of an idle one of another build. It holds no connection,
// is safe for concurrent use, and returns errors that [AsError] gives a code and a hint.
type Client struct {
	home Home
	// passive is set for a client that never starts the supervisor.
	passive bool
	// noResume is set for one whose decisions resume no agent.
	noResume bool
	mismatch *atomic.Pointer[Error]
}

// NewClient returns a client of home's supervisor.
func NewClient(home Home) *Client { return &Client{home: home, mismatch: new(atomic.Pointer[Error])} }

// Passive returns a client that fails with [ErrNotRunning] where c would start
// the supervisor.
func (c *Client) Passive() *Client {
	passive := *c
	passive.passive = true
	return &passive
}

// Tasks implements [store.Reader].
func (c *Client) Tasks(ctx context.Context) ([]store.Task, error) {
	return call[[]store.Task](ctx, c, wire.OpTasks, wire.None{})
}

// Task implements [store.Reader].
func (c *Client) Task(ctx context.Context, idOrName string) (store.Task, error) {
	return call[store.Task](ctx, c, wire.OpTask, idOrName)
}

// Proposal implements [store.Reader].
func (c *Client) Proposal(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	return call[store.Proposal](ctx, c, wire.OpProposal, id)
}

// Proposals implements [store.Reader].
func (c *Client) Proposals(ctx context.Context, q store.ProposalQuery) ([]store.Proposal, error) {
	return call[[]store.Proposal](ctx, c, wire.OpProposals, q)
}

// Records implements [store.Reader].
func (c *Client) Records(ctx context.Context, q store.RecordQuery) ([]store.Record, error) {
	return call[[]store.Record](ctx, c, wire.OpRecords, q)
}

// Content implements [store.Reader].
func (c *Client) Content(ctx context.Context, d store.Digest) (io.ReadCloser, error) {
	conn, err := c.begin(ctx, wire.OpContent, d)
	if err != nil {
		return nil, err
	}
	if err := conn.Receive(&wire.None{}); err != nil {
		conn.Close()
		return nil, conn.explain(err)
	}
	return struct {
		io.Reader
		io.Closer
	}{conn.Data(), conn}, nil
}

// Wait returns a task once it has ended and its last change is pending.
func (c *Client) Wait(ctx context.Context, id store.TaskID) (store.Task, error) {
	return call[store.Task](ctx, c, wire.OpWait, id)
}

// Stop ends a task, by SIGTERM and after a few seconds by force, and then
// returns as [Client.Wait] does. What the task had staged is proposed.
func (c *Client) Stop(ctx context.Context, id store.TaskID) (store.Task, error) {
	return call[store.Task](ctx, c, wire.OpStop, id)
}

// Pause freezes a live task.
func (c *Client) Pause(ctx context.Context, id store.TaskID) error {
	return order(ctx, c, wire.OpPause, id)
}

// GoOn thaws a paused task. To run an ended task again, see [Spec].Resume.
func (c *Client) GoOn(ctx context.Context, id store.TaskID) error {
	return order(ctx, c, wire.OpGoOn, id)
}

// Remove deletes an ended task's stage and cancels its pending change, whose
// content stays in the journal.
func (c *Client) Remove(ctx context.Context, id store.TaskID) error {
	return order(ctx, c, wire.OpRemove, id)
}

// Offer proposes a task's changes so far.
func (c *Client) Offer(ctx context.Context, offer Offer) (Offered, error) {
	return call[Offered](ctx, c, wire.OpOffer, fromHere(offer))
}

// Refresh merges today's project and git refs into a task's stage.
func (c *Client) Refresh(ctx context.Context, id store.TaskID) (Refreshed, error) {
	return call[Refreshed](ctx, c, wire.OpRefresh, fromHere(id))
}

// Outlook foretells an approval, and changes nothing.
func (c *Client) Outlook(ctx context.Context, part Part) (Outlook, error) {
	return call[Outlook](ctx, c, wire.OpOutlook, fromHere(part))
}

// Check runs the policy's checks on part, merged onto today's project, and
// returns when they have ended.
func (c *Client) Check(ctx context.Context, part Part) ([]store.CheckResult, error) {
	return call[[]store.CheckResult](ctx, c, wire.OpCheck, fromHere(part))
}

// Approve returns once a change is applied, or once a command is cleared to run.
func (c *Client) Approve(ctx context.Context, approval Approval) (store.Proposal, error) {
	approval.NoResume = approval.NoResume || c.noResume
	return call[store.Proposal](ctx, c, wire.OpApprove, fromHere(approval))
}

// Deny says no, and tells the task why.
func (c *Client) Deny(ctx context.Context, denial Denial) (store.Proposal, error) {
	denial.NoResume = denial.NoResume || c.noResume
	return call[store.Proposal](ctx, c, wire.OpDeny, fromHere(denial))
}

// Undo takes back an applied change and keeps later edits.
func (c *Client) Undo(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	return call[store.Proposal](ctx, c, wire.OpUndo, fromHere(id))
}

// TrustOf reads the policy of the project that holds dir, which is absolute.
func (c *Client) TrustOf(ctx context.Context, dir string) (Trust, error) {
	return call[Trust](ctx, c, wire.OpTrustOf, fromHere(store.Text(dir)))
}

// Trust accepts the policy that [Client.TrustOf] returned, unless it has
// changed since.
func (c *Client) Trust(ctx context.Context, seen Trust) error {
	return order(ctx, c, wire.OpTrust, seen)
}

// ErrNotRunning is wrapped by the errors of calls that start no supervisor.
var ErrNotRunning = errors.New("the supervisor is not running")

// Status describes the supervisor, and does not start it.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c.Passive(), wire.OpStatus, wire.None{})
}

// Shutdown stops the live tasks and returns once the supervisor has exited. It
// does not start one.
func (c *Client) Shutdown(ctx context.Context) error {
	conn, err := c.Passive().begin(ctx, wire.OpShutdown, wire.None{})
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = conn.Next() // the supervisor answers by exiting
	return ctx.Err()
}

func call[Reply any](ctx context.Context, c *Client, op wire.Op, request any) (Reply, error) {
	var reply Reply
	conn, err := c.begin(ctx, op, request)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	err = conn.explain(conn.Receive(&reply))
	return reply, err
}

func order(ctx context.Context, c *Client, op wire.Op, request any) error {
	_, err := call[wire.None](ctx, c, op, request)
	return err
}
