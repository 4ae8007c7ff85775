package supervisor

import (
	"context"
	"path/filepath"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/store"
)

// A history is what a task's records say beyond its state. The supervisor keeps
// nothing of an ended task in memory, so a restart changes nothing.
type history struct {
	store.Task
	policy    *policy.Policy
	engine    string
	origin    store.Origin
	bases     map[store.Text]store.Base
	refreshes int
	// branched is the last decision that put a change on a new branch and not in the project.
	branched *store.Decision
	// settled is when a change of the task was last decided.
	settled time.Time
	// missed are the proposals that were decided since the task ended.
	missed   []store.ProposalID
	feedback feedback
	// model is where its agent's model API last was.
	model string
}

func (s *supervisor) history(ctx context.Context, id store.TaskID) (*history, error) {
	task, err := s.journal.Task(ctx, id.String())
	if err != nil {
		return nil, err
	}
	h := &history{Task: task, origin: task.Origin, bases: map[store.Text]store.Base{}, settled: task.Created}
	if h.policy, err = s.policyOf(ctx, task); err != nil {
		return nil, err
	}
	return h, s.eachRecord(ctx, store.RecordQuery{Task: id, NoOutput: true, NoExecs: true}, h.add)
}

func (s *supervisor) policyOf(ctx context.Context, task store.Task) (*policy.Policy, error) {
	frozen, err := store.ReadContent(ctx, s.journal, task.Policy.Digest)
	if err != nil {
		return nil, err
	}
	rules, err := policy.Thaw(frozen)
	if err != nil {
		return nil, err
	}
	return rules.For(policy.Task{ID: task.ID.String(), Name: task.Name, Command: task.Command, Project: string(task.Project)}), nil
}

func (s *supervisor) eachRecord(ctx context.Context, q store.RecordQuery, visit func(store.Record)) error {
	for {
		page, err := s.journal.Records(ctx, q)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, record := range page {
			visit(record)
			q.After = record.Seq
		}
	}
}

func (h *history) add(record store.Record) {
	h.feedback.add(record.Event)
	switch e := record.Event.(type) {
	case store.Started:
		h.engine, h.model = string(e.Engine), string(e.Model)
	case store.Ended:
		h.missed = nil
	case store.Decision:
		h.missed = append(h.missed, e.Proposal)
		if e.Landing != nil && e.Landing.Commit != nil && len(e.Landing.Steps) == 0 && e.Landing.Commit.Old == "" {
			h.branched = &e
		}
	case store.Outcome:
		if e.Error != "" && h.branched != nil && h.branched.Proposal == e.Proposal {
			h.branched = nil
		}
	case store.Settled:
		h.rebase(e.Bases)
		h.settled = record.Time
	case store.Refreshed:
		h.rebase(e.Bases)
		h.origin, h.branched = e.Origin, nil
		h.refreshes++
	case store.Released:
		clear(h.bases)
		h.settled = record.Time
	}
}

func (h *history) rebase(bases []store.Base) {
	for _, base := range bases {
		h.bases[base.Path] = base
	}
}

func (s *supervisor) stagesDir() string { return filepath.Join(string(s.home), "stages") }

// layers returns the stage of a task or a check, which holds its snapshot under
// the same name. The snapshot may be nil for work that only needs the upper layer.
func (s *supervisor) layers(name string, snap *snapshot.Snapshot) sandbox.Layers {
	layers := sandbox.Layers{Dir: filepath.Join(s.stagesDir(), name)}
	if snap != nil {
		layers.Lower = snap.Dir
	}
	return layers
}
