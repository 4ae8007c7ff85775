package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Tasks implements [Reader].
func (j *Journal) Tasks(ctx context.Context) ([]Task, error) {
	tasks := []Task{}
	err := j.read(ctx, func(v *view) error {
		for id := range ascending(v.index, keptTasks, 0) {
			t, err := v.task(TaskID(id))
			if err != nil {
				return listedRow(err)
			}
			tasks = append(tasks, t)
		}
		return nil
	})
	return tasks, err
}

// Task implements [Reader].
func (j *Journal) Task(ctx context.Context, idOrName string) (t Task, err error) {
	err = j.read(ctx, func(v *view) error {
		var id TaskID
		if id.UnmarshalText([]byte(idOrName)) != nil || id == 0 {
			if found, err := v.read(digestKey(namedTasks, Sum([]byte(idOrName))), &id); err != nil {
				return err
			} else if !found {
				return fmt.Errorf("task %q: %w", idOrName, ErrNotFound)
			}
		}
		t, err = v.task(id)
		return err
	})
	return t, err
}

// Proposal implements [Reader].
func (j *Journal) Proposal(ctx context.Context, id ProposalID) (p Proposal, err error) {
	err = j.read(ctx, func(v *view) error {
		p, err = v.proposal(id)
		return err
	})
	return p, err
}

// Proposals implements [Reader].
func (j *Journal) Proposals(ctx context.Context, q ProposalQuery) ([]Proposal, error) {
	table := proposalRows
	if q.Task != 0 {
		table = key(ofTask, uint64(q.Task))
	} else if q.Pending {
		table = pendingOnes
	} else if q.Granted {
		table = grantedOnes
	}
	proposals := []Proposal{}
	err := j.read(ctx, func(v *view) error {
		for id := range descending(v.index, table) {
			if pending := v.rows(key(pendingOnes, id)) != nil; q.Pending && !pending || q.Decided && pending {
				continue
			}
			if q.Granted && v.rows(key(grantedOnes, id)) == nil {
				continue
			}
			p, err := v.proposal(ProposalID(id))
			if err != nil {
				return listedRow(err)
			}
			if proposals = append(proposals, p); len(proposals) == q.Last || ctx.Err() != nil {
				break
			}
		}
		return ctx.Err()
	})
	slices.Reverse(proposals)
	return proposals, err
}

// Trusted returns the digest of the policy that the operator last accepted for
// a project. It is zero if there is none.
func (j *Journal) Trusted(ctx context.Context, project Text) (d Digest, err error) {
	err = j.read(ctx, func(v *view) error {
		var seq uint64
		if found, err := v.read(digestKey(trustRows, Sum([]byte(project))), &seq); !found {
			return err
		}
		trusted, _, err := eventAt[Trusted](v.folded, seq)
		d = trusted.Digest
		return err
	})
	return d, err
}

// Unfinished returns the records of approvals and undos that have no [Outcome]
// yet, oldest first. After a crash they are the work to finish or roll back.
func (j *Journal) Unfinished(ctx context.Context) (records []Record, err error) {
	err = j.read(ctx, func(v *view) error {
		for seq := range ascending(v.index, unfinished, 0) {
			r, err := v.record(seq)
			if err != nil {
				return err
			}
			records = append(records, r)
		}
		return nil
	})
	return records, err
}

// Live returns the tasks that have not ended. After a crash they are the ones
// that it interrupted.
func (j *Journal) Live(ctx context.Context) (ids []TaskID, err error) {
	err = j.read(ctx, func(v *view) error {
		for id := range ascending(v.index, liveTasks, 0) {
			ids = append(ids, TaskID(id))
		}
		return nil
	})
	return ids, err
}

// listedRow explains a failure to read a row that the index itself lists.
func listedRow(err error) error {
	if errors.Is(err, ErrNotFound) {
		return &DamageError{Cause: "a row of the index is missing"}
	}
	return err
}
