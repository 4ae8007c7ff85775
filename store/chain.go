package store

import "fmt"

// A chain checks that headers follow one another: all of a journal's, or all of
// one task's.
type chain struct {
	only  TaskID
	last  point
	tasks map[TaskID]Digest
}

func newChain(only TaskID) *chain { return &chain{only: only, tasks: map[TaskID]Digest{}} }

func (c *chain) follow(h header) error {
	switch whole := c.only == 0; {
	case whole && h.Seq != c.last.seq+1:
		return &DamageError{c.last.seq + 1, fmt.Sprintf("it is missing or was moved: record %d stands in its place", h.Seq)}
	case whole && h.Prev != c.last.hash:
		return brokenAfter(c.last.seq)
	case !whole && h.Task != c.only:
		return &DamageError{h.Seq, fmt.Sprintf("it is not a record of %s", c.only)}
	case h.TaskPrev != c.tasks[h.Task] || h.Seq <= c.last.seq:
		return &DamageError{h.Seq, "it does not follow the last record of its task, so that was changed, removed or moved"}
	}
	c.last, c.tasks[h.Task] = h.point(), h.hash
	return nil
}

func brokenAfter(seq uint64) error {
	return &DamageError{max(seq, 1), "the chain breaks between it and its neighbour"}
}
