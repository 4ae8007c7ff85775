package tool

import (
	"context"
	"maps"
	"slices"
)

// A review is a proposal that some of a server's tools wait for.
type review struct {
	Review
	changes  []Change
	withdraw context.CancelFunc
	// settled is closed once the decision has had its effect.
	settled chan struct{}
}

// propose replaces the review, unless that is of the same changes.
func (s *server) propose(changes []Change) {
	if old := s.review; old != nil && slices.EqualFunc(old.changes, changes, func(a, b Change) bool { return a.Name == b.Name && a.After.Sum == b.After.Sum }) {
		return
	} else if old != nil {
		old.withdraw()
		s.review = nil
	}
	if len(changes) == 0 {
		return
	}
	proposed, err := s.gateway.host.Review(s.spec, changes)
	if err != nil {
		s.decline(changes, err)
		return
	}
	ctx, withdraw := context.WithCancel(s.gateway.life)
	v := &review{Review: proposed, changes: changes, withdraw: withdraw, settled: make(chan struct{})}
	s.review = v
	s.gateway.workers.Go(func() {
		defer close(v.settled)
		defer withdraw()
		err := v.Decided(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.review != v {
			return
		}
		if s.review = nil; err != nil {
			s.decline(changes, err)
			return
		}
		offers := maps.Clone(s.offered)
		for _, c := range changes {
			offers[c.Name] = s.tools[c.Name].definition
		}
		s.offer(offers)
	})
}

func (s *server) decline(changes []Change, why error) {
	for _, c := range changes {
		s.declined[c.Name] = declined{c.After.Sum, why}
	}
}
