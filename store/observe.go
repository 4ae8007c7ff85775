package store

import "slices"

// A Delta holds the tasks and proposals that one commit touched, as it left
// them, in order of id.
type Delta struct {
	Tasks     []Task
	Proposals []Proposal
}

// Observe has observe called after each later commit that touches a task or a
// proposal: one call at a time, in order, before Append returns. It may read the
// journal. It holds up every writer, so it must not wait, nor call Append, Put,
// Verify or Close.
func (j *Journal) Observe(observe func(Delta)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observers = append(slices.Clip(j.observers), observe)
}

func (b *batch) delta() (Delta, error) {
	var delta Delta
	slices.Sort(b.tasks)
	for _, id := range slices.Compact(b.tasks) {
		t, err := b.task(id)
		if err != nil {
			return Delta{}, err
		}
		delta.Tasks = append(delta.Tasks, t)
	}
	slices.Sort(b.proposals)
	for _, id := range slices.Compact(b.proposals) {
		p, err := b.proposal(id)
		if err != nil {
			return Delta{}, err
		}
		delta.Proposals = append(delta.Proposals, p)
	}
	return delta, nil
}
