package store

import "iter"

// A task's thread is its records. The threads bucket lists them, but is brought
// up to date only at a checkpoint: each task's list ends in a page of its own,
// which every commit would otherwise write. The records since are looked through.

// listed returns the last record that the threads bucket covers.
func (v *view) listed(last uint64) uint64 {
	if v.journal.imported != nil {
		return last
	}
	return last / stride * stride
}

// inThread reports whether a record is the task's, or is too damaged to tell.
func (v *view) inThread(task TaskID, seq uint64) bool {
	stored := v.part(seq, headerPart)
	if taskOf(stored) == task {
		return true
	}
	_, err := headerHash(seq, stored)
	return err != nil
}

// thread yields the task's records that follow after.
func (v *view) thread(task TaskID, after uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for seq := range ascending(v.threads, key("", uint64(task)), after) {
			if !yield(seq) {
				return
			}
		}
		last := v.lastSeq()
		for seq := max(after, v.listed(last)); seq < last; seq++ {
			if v.inThread(task, seq+1) && !yield(seq+1) {
				return
			}
		}
	}
}

// backwards yields the task's records from its last.
func (v *view) backwards(task TaskID) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		last := v.lastSeq()
		for seq := last; seq > v.listed(last); seq-- {
			if v.inThread(task, seq) && !yield(seq) {
				return
			}
		}
		descending(v.threads, key("", uint64(task)))(yield)
	}
}

// lastOf returns the task's last record, or 0.
func (v *view) lastOf(task TaskID) uint64 {
	for seq := range v.backwards(task) {
		return seq
	}
	return 0
}
