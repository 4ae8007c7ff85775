package store

import (
	"context"
	"slices"
)

// Policies tells which policy was in force at a record. That is the one that the
// task's last [Created] or [Tightened] names, to which the task's chain binds it.
// It is not safe for concurrent use.
type Policies struct {
	from  Reader
	tasks map[TaskID][]policySince
}

type policySince struct {
	seq    uint64
	digest Digest
}

// PoliciesOf returns the policies of a journal's tasks.
func PoliciesOf(from Reader) *Policies {
	return &Policies{from: from, tasks: map[TaskID][]policySince{}}
}

// At returns the policy's digest, which is zero for a record of no task and for one
// that is withheld. Records may begin anywhere and be repeated, but no [Tightened]
// may be left out.
func (p *Policies) At(ctx context.Context, r Record) (Digest, error) {
	if _, withheld := r.Event.(Withheld); withheld || r.Task == 0 {
		return Digest{}, nil
	}
	_, known := p.tasks[r.Task]
	if _, first := r.Event.(Created); !known && !first {
		if err := p.load(ctx, r.Task); err != nil {
			delete(p.tasks, r.Task)
			return Digest{}, err
		}
	}
	p.note(r)
	for _, since := range slices.Backward(p.tasks[r.Task]) {
		if since.seq <= r.Seq {
			return since.digest, nil
		}
	}
	return Digest{}, nil
}

func (p *Policies) load(ctx context.Context, task TaskID) error {
	p.tasks[task] = nil
	for q := (RecordQuery{Task: task, NoOutput: true, NoExecs: true}); ; {
		page, err := p.from.Records(ctx, q)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, r := range page {
			p.note(r)
			q.After = r.Seq
		}
	}
}

func (p *Policies) note(r Record) {
	var policy Policy
	switch e := r.Event.(type) {
	case Created:
		policy = e.Policy
	case Tightened:
		policy = e.Policy
	default:
		return
	}
	if known := p.tasks[r.Task]; len(known) == 0 || known[len(known)-1].seq < r.Seq {
		p.tasks[r.Task] = append(known, policySince{r.Seq, policy.Digest})
	}
}
