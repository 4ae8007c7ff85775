// Package board is what the console knows of the tasks and pending proposals,
// and the watch that keeps it in step with the supervisor.
package board

import (
	"cmp"
	"reflect"
	"slices"

	"agentgate/runner"
	"agentgate/store"
)

// samples is how many readings of a task's usage are kept, at about one a second.
const samples = 120

// A Board holds every task that is not removed and every pending proposal.
// Values that it hands out never change. The zero value is empty.
type Board struct {
	tasks   []*store.Task
	pending []*store.Proposal
	usage   map[store.TaskID][]runner.Usage
	// Live counts the tasks that have a sandbox, Alerted those of them that have
	// an alert, and Blocking the proposals that a task waits for.
	Live, Alerted, Blocking int
	// Known is set once the supervisor has been heard from.
	Known bool
}

// Changed tells the screens what is new on the board.
type Changed struct {
	// Whole is set when anything may have changed, as after a reconnection.
	Whole     bool
	Tasks     []store.Task
	Proposals []store.Proposal
	// Arrived are the proposals that have begun to wait.
	Arrived []store.Proposal
	// Alerted are the tasks whose last alert is new.
	Alerted []store.Task
}

// Apply takes in an update. A whole one replaces what the board held.
func (b *Board) Apply(u runner.Update, whole bool) Changed {
	changed := Changed{Whole: whole, Tasks: u.Tasks, Proposals: u.Proposals}
	for _, p := range u.Proposals {
		if b.Known && p.State == store.Pending && b.Proposal(p.ID) == nil {
			changed.Arrived = append(changed.Arrived, p)
		}
	}
	for _, t := range u.Tasks {
		if b.Known && len(t.Alerts) > 0 && !reflect.DeepEqual(t.Alerts, b.Task(t.ID).Alerts) && !t.Removed {
			changed.Alerted = append(changed.Alerted, t)
		}
	}
	if whole || b.usage == nil {
		*b = Board{Known: true, usage: map[store.TaskID][]runner.Usage{}}
	}
	for _, t := range u.Tasks {
		if b.tasks = put(b.tasks, &t, taskID, !t.Removed); !t.State.Live() {
			delete(b.usage, t.ID)
		}
	}
	for _, p := range u.Proposals {
		b.pending = put(b.pending, &p, proposalID, p.State == store.Pending)
	}
	for _, use := range u.Usage {
		past := b.usage[use.Task]
		if len(past) > 0 {
			past = append(past, slices.Repeat(past[len(past)-1:], min(use.Skipped, samples))...)
		}
		b.usage[use.Task] = append(past[max(0, len(past)+1-samples):], use)
	}
	b.Live = count(b.tasks, func(t *store.Task) bool { return t.State.Live() })
	b.Alerted = count(b.tasks, func(t *store.Task) bool { return t.State.Live() && len(t.Alerts) > 0 })
	b.Blocking = count(b.pending, func(p *store.Proposal) bool { return p.Blocking })
	return changed
}

// Tasks returns the tasks, oldest first. The slice is good until the next update.
func (b *Board) Tasks() []*store.Task { return b.tasks }

// Pending returns the proposals, oldest first. The slice is good until the next update.
func (b *Board) Pending() []*store.Proposal { return b.pending }

// Task returns a task. Of one that was removed it knows only the id.
func (b *Board) Task(id store.TaskID) store.Task {
	if i, found := find(b.tasks, id, taskID); found {
		return *b.tasks[i]
	}
	return store.Task{ID: id, Removed: true}
}

// Proposal returns nil unless the proposal is pending.
func (b *Board) Proposal(id store.ProposalID) *store.Proposal {
	if i, found := find(b.pending, id, proposalID); found {
		return b.pending[i]
	}
	return nil
}

// Usage returns a live task's latest readings, oldest first.
func (b *Board) Usage(id store.TaskID) []runner.Usage { return b.usage[id] }

func taskID(t *store.Task) store.TaskID             { return t.ID }
func proposalID(p *store.Proposal) store.ProposalID { return p.ID }

func find[T any, ID cmp.Ordered](sorted []T, want ID, id func(T) ID) (int, bool) {
	return slices.BinarySearchFunc(sorted, want, func(item T, want ID) int { return cmp.Compare(id(item), want) })
}

// put adds or replaces item if keep is set, and else removes it.
func put[T any, ID cmp.Ordered](sorted []T, item T, id func(T) ID, keep bool) []T {
	switch i, found := find(sorted, id(item), id); {
	case found && keep:
		sorted[i] = item
	case found:
		return slices.Delete(sorted, i, i+1)
	case keep:
		return slices.Insert(sorted, i, item)
	}
	return sorted
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
