package replay

import (
	"context"
	"strings"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

// A step is one record, and how things stood just after it. It keeps none of a
// task's output, which is read again when it is looked at.
type step struct {
	seq  uint64
	time time.Time
	kind store.Type
	hash store.Digest
	// text is escaped.
	text string
	of   store.TaskID
	// task is nil for a record of no task or a pruned one, and proposal for one of no proposal.
	task     *store.Task
	proposal *store.Proposal
	// milestone is set for a proposal, a decision and an undo.
	milestone, undo bool

	// output is set for a record of output. written is how much the task had
	// printed before it, and size what its terminal measured then.
	output  bool
	written int
	size    store.Size
}

// A story folds a journal's records into steps, a page at a time.
type story struct {
	reader store.Reader
	query  store.RecordQuery
	state  store.State
	tasks  map[store.TaskID]*told
}

// told is how far a task's story has come.
type told struct {
	task    *store.Task
	written int
	size    store.Size
}

// next returns the steps of the next page, and none at the end. After an error
// it returns those that came before it.
func (s *story) next(ctx context.Context) ([]*step, error) {
	records, err := s.reader.Records(ctx, s.query)
	var steps []*step
	for _, r := range records {
		if err := s.state.Apply(r); err != nil {
			return steps, &store.DamageError{Seq: r.Seq, Cause: err.Error()}
		}
		s.query.After = r.Seq
		steps = append(steps, s.stepOf(r))
	}
	return steps, err
}

func (s *story) stepOf(r store.Record) *step {
	const longest = 2000
	st := &step{seq: r.Seq, time: r.Time, kind: r.Type, hash: r.Hash, of: r.Task, text: words.Record(r)}
	if len(st.text) > longest {
		st.text = strings.ToValidUTF8(st.text[:longest], "") + "…"
	}
	var id store.ProposalID
	id, st.milestone = proposalOf(r.Event)
	_, st.undo = r.Event.(store.Undo)
	if p, ok := s.state.Proposal(id); ok {
		st.proposal = &p
	}

	task, ok := s.state.Task(r.Task)
	if !ok {
		return st
	}
	if s.tasks[r.Task] == nil {
		s.tasks[r.Task] = &told{size: task.Terminal}
	}
	t := s.tasks[r.Task]
	out, isOutput := r.Event.(store.Output)
	if !isOutput || t.task == nil {
		changed := task
		t.task = &changed
	}
	st.task, st.output, st.written, st.size = t.task, isOutput, t.written, t.size
	for _, chunk := range out.Chunks {
		if t.written += len(chunk.Data); chunk.Size != (store.Size{}) {
			t.size = chunk.Size
		}
	}
	return st
}

func proposalOf(event store.Event) (id store.ProposalID, milestone bool) {
	switch e := event.(type) {
	case store.Proposed:
		return e.Proposal, true
	case store.Decision:
		return e.Proposal, true
	case store.Undo:
		return e.Proposal, true
	case store.Revoked:
		return e.Proposal, false
	case store.Awaited:
		return e.Proposal, false
	case store.Outcome:
		return e.Proposal, false
	case store.CheckResult:
		return e.Proposal, false
	}
	return 0, false
}
