package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Pruned is a task's last record. The payloads of those before it are gone, with
// the content that only they named.
type Pruned struct {
	// Proposals are the task's, whose ids are not used again.
	Proposals []ProposalID `json:"proposals,omitempty"`
	// Why is the limit that the task was past.
	Why Text `json:"why"`
}

// Withheld stands for the event of a record whose header alone can be read. It
// is never recorded, and the record's Type is that of the event that it hides.
type Withheld struct {
	Why WhyWithheld `json:"withheld"`
}

// WhyWithheld says why a record has no event.
type WhyWithheld string

// The reasons for [Withheld].
const (
	WhyPruned WhyWithheld = "pruned"
	WhyLocked WhyWithheld = "locked" // it was read with [RecordQuery].HeadersOnly
)

func (Pruned) eventType() Type   { return "prune" }
func (Withheld) eventType() Type { return "" }

func withheldIn(event []byte) (w Withheld, ok bool) {
	const longest = 64
	ok = len(event) <= longest && json.Unmarshal(event, &w) == nil && w.Why != ""
	return w, ok
}

// ErrPruned is wrapped, as is [ErrNotFound], by the error for a task or a
// proposal that was pruned.
var ErrPruned = errors.New("pruned")

// prunable reports whether a prune takes a record's payload. Trust and pins
// belong to a project, and outlast the task that brought them.
func prunable(h header) bool {
	return h.Task != 0 && h.Type != (Pruned{}).eventType() && h.Type != (Pinned{}).eventType() && h.Type != (Trusted{}).eventType()
}

// isPruned reports whether h may lack its payload. That the last header of its
// task says so is plain without the key, and signed like any other.
func (v *view) isPruned(h header) bool {
	if !prunable(h) || v.journal.imported != nil {
		return prunable(h) // an import has checked
	}
	pruned, known := v.pruned[h.Task]
	if !known {
		seq := v.lastOf(h.Task) // by a list that is not signed
		last, err := v.header(seq)
		// A damaged header is blamed when its turn comes.
		pruned = h.Seq < seq && seq <= v.lastSeq() && (err != nil || last.Task == h.Task && last.Type == (Pruned{}).eventType())
		if v.pruned == nil {
			v.pruned = map[TaskID]bool{}
		}
		v.pruned[h.Task] = pruned
	}
	return pruned
}

// withheld folds a record that has lost its payload. Until its task's prune
// record comes, the task's row in prunedTasks is 0.
func (d *draft) withheld(task TaskID) error {
	if task == 0 || d.known(task) == nil {
		return refusef("only a part of task %q is withheld", task)
	}
	if k := key(prunedTasks, uint64(task)); d.find(k) == nil {
		d.put(k, 0)
	} else if !d.beingPruned(task) {
		return refusef("%s is pruned", task)
	}
	return nil
}

func (d *draft) beingPruned(task TaskID) bool {
	var seq uint64
	found, _ := d.read(key(prunedTasks, uint64(task)), &seq)
	return found && seq == 0
}

// lasting checks the task of a record that a prune leaves whole.
func (d *draft) lasting(task TaskID, known func(TaskID) error) error {
	if d.beingPruned(task) {
		return nil
	}
	return known(task)
}

func (d *draft) prune(task TaskID, e Pruned) error {
	if !d.beingPruned(task) {
		return refusef("the records of task %q are not withheld", task)
	}
	d.put(key(prunedTasks, uint64(task)), d.seq)
	for _, id := range e.Proposals {
		d.put(key(prunedProposals, uint64(id)), d.seq)
	}
	return nil
}

// A prunedError says when something was pruned.
type prunedError struct {
	what string
	when time.Time
}

func (e prunedError) Error() string {
	return fmt.Sprintf("%s was pruned on %s, so what it held is gone", e.what, e.when.Local().Format(time.DateOnly))
}

func (prunedError) Is(target error) bool { return target == ErrPruned || target == ErrNotFound }

// absent returns the error for a task or a proposal that has no row.
func (f folded) absent(noun string, id fmt.Stringer, prunedKey string) error {
	var seq uint64
	if _, err := f.read(prunedKey, &seq); err != nil {
		return err
	} else if seq == 0 {
		return fmt.Errorf("%s %s: %w", noun, id, ErrNotFound)
	}
	_, r, err := eventAt[Pruned](f, seq)
	if err != nil {
		return err
	}
	return prunedError{noun + " " + id.String(), r.Time}
}
