package supervisor

import (
	"slices"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/anomaly"
	"agentgate/store"
)

// watchDeletions tells a task's lookout of the files that are gone from its
// stage, until its command ends. A file counts once it is gone in two looks
// running, so that one that is deleted and made anew does not.
func (s *supervisor) watchDeletions(t *live) {
	snap, err := s.snapshots.Held(t.id.String())
	if err != nil {
		report(err)
		return
	}
	var before, told []string
	for wait := time.Second; ; {
		select {
		case <-t.running.Done():
			return
		case <-time.After(wait):
		}
		if t.freezer.isFrozen() { // a refresh may be writing
			before = nil
			continue
		}
		began := time.Now()
		gone, err := t.box.Layers.In(t.sandbox).Gone(t.running, snap.Ignored)
		still := slices.DeleteFunc(slices.Clone(gone), func(path string) bool {
			_, found := slices.BinarySearch(before, path)
			return !found
		})
		if before = gone; err == nil && len(still) > 0 && !slices.Equal(still, told) {
			told, err = still, s.tellDeletions(t, still, snap.Files)
		}
		report(err)
		wait = max(time.Second, 20*time.Since(began))
	}
}

// tellDeletions leaves out what a proposal would: paths that were decided or
// that a refresh removed, and those that the task may not write.
func (s *supervisor) tellDeletions(t *live, gone []string, projectFiles int) error {
	h, err := s.history(t.running, t.id)
	if err != nil {
		return err
	}
	gone = slices.DeleteFunc(slices.Clone(gone), func(path string) bool {
		base, settled := h.bases[store.Text(path)]
		return settled && !base.Seen.Exists() || h.policy.Write(path).Verdict == policy.Deny
	})
	t.lookout.observe(func(d *anomaly.Detector) { d.Deleted(gone, projectFiles) })
	return nil
}
