package snapshot

import (
	"context"
	"errors"
	"maps"
	"slices"

	"agentgate/store"
)

// recentProjects is how many projects keep snapshots that nobody holds.
const recentProjects = 8

// A lineageKey includes the owner, because hard links share theirs.
type lineageKey struct {
	Root     store.Text
	UID, GID int
}

// A lineage is the snapshots of one project, which share files.
type lineage struct {
	// Guarded by Store.mu. Nothing is pruned from a lineage that has users.
	snapshots []*frozen // the latest first
	users     int

	// turn admits one scan or build at a time, and guards what follows.
	turn   chan struct{}
	recall recall
}

// lineage needs s.mu.
func (s *Store) lineage(key lineageKey) *lineage {
	if s.lineages[key] == nil {
		s.lineages[key] = &lineage{turn: make(chan struct{}, 1)}
	}
	return s.lineages[key]
}

// enter waits for a turn at a project's lineage.
func (s *Store) enter(ctx context.Context, key lineageKey) (l *lineage, leave func(), err error) {
	s.mu.Lock()
	l = s.lineage(key)
	l.users++
	s.mu.Unlock()
	done := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		l.users--
	}
	select {
	case l.turn <- struct{}{}:
		return l, func() { <-l.turn; done() }, nil
	case <-ctx.Done():
		done()
		return nil, nil, context.Cause(ctx)
	}
}

// prune removes the snapshots that are neither held nor worth keeping.
func (s *Store) prune() error {
	var errs []error
	for _, f := range s.unwanted() {
		errs = append(errs, f.remove())
	}
	return errors.Join(errs...)
}

// unwanted forgets all but the held snapshots and, for recent projects, the
// latest and one spare. Updating the spare is far quicker than linking every
// file while the latest is held, and it costs little disk, since they share files.
func (s *Store) unwanted() (gone []*frozen) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.lineages, func(_ lineageKey, l *lineage) bool { return l.users == 0 && len(l.snapshots) == 0 })
	idle := slices.DeleteFunc(slices.Collect(maps.Values(s.lineages)), func(l *lineage) bool { return l.users > 0 })
	slices.SortFunc(idle, func(a, b *lineage) int { return b.snapshots[0].Used.Compare(a.snapshots[0].Used) })
	for rank, l := range idle {
		latest, spared := l.snapshots[0], false
		l.snapshots = slices.DeleteFunc(l.snapshots, func(f *frozen) bool {
			useful := rank < recentProjects && s.trusts(f)
			switch {
			case s.isHeld(f), useful && f == latest:
				return false
			case useful && !spared:
				spared = true
				return false
			}
			gone = append(gone, f)
			return true
		})
	}
	return gone
}

// trusts reports whether new snapshots may be built on f. Files are not synced,
// so after a loss of power one may be shorter than the manifest says.
func (s *Store) trusts(f *frozen) bool { return f.Boot == s.boot }
