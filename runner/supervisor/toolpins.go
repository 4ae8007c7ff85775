package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agentgate/boundary/policy"
	"agentgate/boundary/tool"
	"agentgate/store"
)

// pinRule sends a new or changed tool to the operator, whatever policy says of calls to it.
const pinRule = "a new or changed tool is reviewed"

// Pins pins a server's first list as it is, unless policy asks to see it: the
// operator has trusted the policy that names the server.
func (h *toolHost) Pins(ctx context.Context, server policy.ToolServer, listed tool.Definitions) (tool.Definitions, error) {
	t := h.task
	defer h.pins.lock(t.setup.Project)()
	pins, err := h.readPins(ctx, t.setup.Project, server.Name)
	if err != nil || pins != nil || server.ReviewFirst {
		return pins, err
	}
	pinned, err := h.pin(t.setup.Project, server.Name, tool.Definitions{}, listed)
	if err == nil {
		err = h.journal.Append(t.id, store.ByPolicy, pinned)
	}
	return listed, err
}

// readPins returns nil for a server that the project has not met.
func (s *supervisor) readPins(ctx context.Context, project store.Text, server string) (pins tool.Definitions, err error) {
	digest, err := s.journal.Pinned(ctx, project, server)
	if err != nil || digest.IsZero() {
		return nil, err
	}
	data, err := store.ReadContent(ctx, s.journal, digest)
	if err == nil {
		err = json.Unmarshal(data, &pins)
	}
	return pins, err
}

// pin returns the record of pins with more added. A tool that a server has
// dropped stays pinned, and so may come back as it was.
func (s *supervisor) pin(project store.Text, server string, pins, more tool.Definitions) (store.Pinned, error) {
	all := tool.Definitions{}
	maps.Copy(all, pins)
	maps.Copy(all, more)
	pinned := store.Pinned{Project: project, Server: server, Names: texts(slices.Sorted(maps.Keys(more)))}
	data, err := json.Marshal(all)
	if err == nil {
		pinned.Tools, err = s.keep(data)
	}
	return pinned, err
}

// approveChanges pins what was shown, in one step with the decision.
func (s *supervisor) approveChanges(ctx context.Context, p store.Proposal, decision store.Decision) error {
	task, err := s.journal.Task(ctx, p.Task.String())
	if err != nil {
		return err
	}
	defer s.pins.lock(task.Project)()
	pins, err := s.readPins(ctx, task.Project, p.Tool.Server)
	if err != nil {
		return err
	}
	approved := tool.Definitions{}
	for _, c := range p.Tool.Changes {
		approved[string(c.Name)] = tool.Definition{Text: string(c.After), Sum: c.Definition}
	}
	pinned, err := s.pin(task.Project, p.Tool.Server, pins, approved)
	if err != nil {
		return err
	}
	return s.journal.Append(p.Task, s.operator, decision, pinned, store.Outcome{Proposal: p.ID})
}

// Review proposes changes without blocking the task, which may never call those tools.
func (h *toolHost) Review(server policy.ToolServer, changes []tool.Change) (tool.Review, error) {
	t := h.task
	var names []store.Text
	var shown []store.ToolChange
	size := 0
	for _, c := range changes {
		names, size = append(names, store.Text(c.Name)), size+len(c.Before)+len(c.After.Text)
		shown = append(shown, store.ToolChange{Name: store.Text(c.Name), Before: store.Text(c.Before), After: store.Text(c.After.Text), Definition: c.After.Sum})
	}
	if size > longestToolRequest {
		err := fmt.Errorf("the new and changed tools of %s are not offered: their definitions have %d bytes, and a review takes %d", server.Name, size, longestToolRequest)
		h.Notice(err.Error() + "; list fewer of them in the policy")
		return nil, err
	}
	leave, err := h.enter(t, 1)
	if err != nil {
		return nil, withHint(err)
	}
	defer leave()
	if err := h.spend(size); err != nil {
		return nil, err
	}
	r := toolRequest(server, shorten("new or changed: "+string(listPaths(names, 0)), 200))
	r.Tool.Changes = shown
	judged := store.Judged{Kind: store.KindTool, Verdict: store.Ask, Rule: pinRule}
	for _, name := range names {
		judged.Subject = append(judged.Subject, string(name))
	}
	proposed := h.proposal(t.id, r, pinRule, false)
	if err := h.journal.Append(t.id, store.BySupervisor, judged, proposed); err != nil {
		return nil, err
	}
	t.notifyOf(proposed.Proposal, "waits for your decision, and until then these tools are not offered", r.Title)
	return &toolReview{host: h, Proposed: proposed}, nil
}

// A toolReview is a proposal of changes, which blocks its task while calls wait for it.
type toolReview struct {
	host *toolHost
	store.Proposed

	mu      sync.Mutex
	waiting int
}

func (v *toolReview) Decided(ctx context.Context) error {
	h, task := v.host, v.host.task.id
	p, err := h.decided(ctx, v.Proposal)
	if err != nil {
		defer h.decisions.lock(task)()
		why := store.Text("the server changed its list again")
		if h.task.running.Err() != nil {
			why = "its task ended; the next one that meets these tools asks again"
		}
		reportUnlessDecided(h.journal.Append(task, store.BySupervisor, store.Decision{Proposal: v.Proposal, State: store.Cancelled, Digest: v.Digest, Rule: v.Rule, Reason: why}))
		return err
	}
	if p.State != store.Approved {
		return errors.New(string(news(p)))
	}
	return nil
}

func (v *toolReview) Await(ctx context.Context) {
	h, t := v.host, v.host.task
	v.count(1)
	defer v.count(-1)
	if wait := t.rules().Expire(); wait > 0 {
		defer time.AfterFunc(wait, func() { report(h.expire(t.id, v.Proposed, wait)) }).Stop()
	}
	if p, err := h.await(ctx, t, v.Proposal, v.Request.Title); err == nil {
		t.refused(p)
		t.holdIfHalted(ctx)
	}
}

func (v *toolReview) count(more int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.waiting += more; v.waiting == 0 || v.waiting == more {
		reportUnlessDecided(v.host.journal.Append(v.host.task.id, store.ByTask, store.Awaited{Proposal: v.Proposal, Blocking: v.waiting > 0}))
	}
}

// reportUnlessDecided is for a record that a decision may have come before.
func reportUnlessDecided(err error) {
	if !errors.Is(err, store.ErrRefused) {
		report(err)
	}
}
