package supervisor

import (
	"context"
	"sync"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A freezer keeps a sandbox paused while the operator wants it so, or while its
// stage is being read.
type freezer struct {
	mu sync.Mutex
	// The stage's lock lets only one reader in at a time.
	paused, reading bool
	frozen          bool
	// retired is set once the task is ending, and can no longer be paused.
	retired bool
}

// set changes one of the reasons, and then pauses or thaws the sandbox to suit.
func (f *freezer) set(box *sandbox.Sandbox, reason *bool, to bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	was := *reason
	*reason = to
	want := f.reading || f.paused && !f.retired
	if want != f.frozen {
		if err := box.Freeze(context.Background(), want); err != nil {
			*reason = was && to
			return err
		}
		f.frozen = want
	}
	return nil
}

func (f *freezer) retire(box *sandbox.Sandbox) {
	f.mu.Lock()
	f.retired = true
	f.mu.Unlock()
	_ = f.set(box, &f.paused, false) // a sandbox that cannot be thawed is removed by force
}

func (f *freezer) isFrozen() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.frozen
}

func (s *supervisor) pause(ctx context.Context, by store.Actor, id store.TaskID, paused bool) error {
	defer s.decisions.lock(id)()
	t, err := s.requireLive(ctx, id)
	if err != nil {
		return err
	}
	if err := s.journal.Append(id, by, store.Paused{Paused: paused}); err != nil {
		return err
	}
	if err := t.freezer.set(t.sandbox, &t.freezer.paused, paused); err != nil {
		report(s.journal.Append(id, store.BySupervisor, store.Paused{Paused: !paused}))
		return runner.Failed.Errorf("the engine could not pause or thaw %s: %v", id, err).WithHint("`agentgate stop %s` ends it", id)
	}
	t.kin.pausedAlong.Store(false)
	for _, child := range s.children(t) {
		s.pauseChild(child, by, paused)
	}
	return nil
}
