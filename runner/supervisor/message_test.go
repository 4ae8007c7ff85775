package supervisor

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"agentgate/boundary/policy"
	"agentgate/store"
)

func recorded() error { return nil }

func TestAnInboxKeepsOrderAndBoundsEachSender(t *testing.T) {
	var b inbox
	for i := range mostUnread + 1 {
		if _, err := b.put(store.Received{From: 1, Text: store.Text(strconv.Itoa(i))}, recorded); (err != nil) != (i == mostUnread) {
			t.Fatalf("message %d: %v", i, err)
		}
	}
	if _, err := b.put(store.Received{From: 2}, recorded); err != nil {
		t.Fatalf("one sender's flood keeps another out: %v", err)
	}
	for i := range mostUnread {
		if m, err := b.take(t.Context(), func(store.Received) error { return nil }); err != nil || m.Text != store.Text(strconv.Itoa(i)) {
			t.Fatalf("message %d is %q, %v", i, m.Text, err)
		}
	}
}

func TestAnInboxDoesNothingUnrecorded(t *testing.T) {
	var b inbox
	full := errors.New("the disk is full")
	over, cancel := context.WithCancel(t.Context())
	cancel()
	keep := func(store.Received) error { return nil }
	_, unsent := b.put(store.Received{Text: "lost"}, func() error { return full })
	_, empty := b.take(over, keep)
	_, _ = b.put(store.Received{Text: "kept"}, recorded)
	_, untaken := b.take(over, func(store.Received) error { return full })
	m, err := b.take(over, keep)
	if !errors.Is(unsent, full) || !errors.Is(empty, context.Canceled) || !errors.Is(untaken, full) || err != nil || m.Text != "kept" {
		t.Errorf("got %v, %v, %v, %v and %q", unsent, empty, untaken, err, m.Text)
	}
}

func TestEachMessageGoesToOneTaker(t *testing.T) {
	const count = 50
	var b inbox
	var takers sync.WaitGroup
	taken := map[store.Text]bool{}
	for range count {
		takers.Go(func() {
			_, _ = b.take(t.Context(), func(m store.Received) error { taken[m.Text] = true; return nil })
		})
	}
	for i := range count {
		_, _ = b.put(store.Received{Text: store.Text(strconv.Itoa(i))}, recorded)
	}
	if takers.Wait(); len(taken) != count {
		t.Errorf("%d of %d were taken", len(taken), count)
	}
}

func TestAChildsRequestsCountAsItsParents(t *testing.T) {
	limits, now := policy.Limits{Pending: 1, RequestsPerMinute: 10}, time.Now()
	var parent quota
	first, second := quota{parent: &parent, parentLimits: limits}, quota{parent: &parent, parentLimits: limits}
	leave, err := first.enter(limits, 1, now)
	if _, refused := second.enter(limits, 1, now); err != nil || refused == nil {
		t.Fatalf("got %v and %v", err, refused)
	}
	leave()
	if _, err := second.enter(limits, 1, now); err != nil {
		t.Error(err)
	}
}
