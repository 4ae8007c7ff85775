package ship

import (
	"context"
	"sync"

	"agentgate/store"
)

// waitBounds are the upper bounds of the histogram of waits, in seconds.
var waitBounds = [...]float64{1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600}

// counters fold the records since metrics were turned on. They catch up when they
// are scraped, and cost nothing in between.
type counters struct {
	mu    sync.Mutex
	after uint64

	verdicts, decisions, ends, alerts, traffic series
	// waits counts the operator's decisions that took no more than each bound, and then all.
	waits   [len(waitBounds) + 1]float64
	waitSum float64
}

func newCounters(after uint64) *counters {
	c := &counters{after: after, verdicts: series{}, decisions: series{}, ends: series{}, alerts: series{}, traffic: series{}}
	// A series that first appears with the value 1 shows no increase.
	for _, kind := range store.Kinds() {
		for _, verdict := range []store.Verdict{store.Allow, store.Ask, store.Deny} {
			c.verdicts[label("kind", kind)+","+label("verdict", verdict)] = 0
		}
		for _, state := range []store.ProposalState{store.Approved, store.Denied, store.Expired, store.Cancelled} {
			c.decisions[label("kind", kind)+","+label("state", state)] = 0
		}
	}
	for _, state := range []store.TaskState{store.Done, store.Failed, store.Stopped, store.Interrupted} {
		c.ends[label("state", state)] = 0
	}
	for _, response := range []string{"alert", "tighten", "pause", "stop"} {
		c.alerts[label("response", response)] = 0
	}
	c.traffic[label("direction", "sent")], c.traffic[label("direction", "received")] = 0, 0
	return c
}

func (c *counters) catchUp(ctx context.Context, journal *store.Journal) error {
	for {
		page, err := journal.Records(ctx, store.RecordQuery{After: c.after, NoOutput: true})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, record := range page {
			if err := c.add(ctx, journal, record); err != nil {
				return err
			}
			c.after = record.Seq
		}
	}
}

func (c *counters) add(ctx context.Context, journal *store.Journal, r store.Record) error {
	switch e := r.Event.(type) {
	case store.Judged:
		c.verdicts[label("kind", e.Kind)+","+label("verdict", e.Verdict)]++
	case store.Ended:
		c.ends[label("state", e.State)]++
	case store.Alert:
		c.alerts[label("response", e.Response)]++
	case store.Connections:
		for _, connection := range e.Connections {
			if !connection.Open {
				c.traffic[label("direction", "sent")] += float64(connection.Sent)
				c.traffic[label("direction", "received")] += float64(connection.Received)
			}
		}
	case store.Decision:
		p, err := journal.Proposal(ctx, e.Proposal)
		if err != nil {
			return err
		}
		c.decisions[label("kind", p.Kind)+","+label("state", e.State)]++
		if e.State == store.Approved || e.State == store.Denied {
			c.waited(max(r.Time.Sub(p.Created).Seconds(), 0))
		}
	}
	return nil
}

func (c *counters) waited(seconds float64) {
	c.waitSum += seconds
	for i := range c.waits {
		if i == len(waitBounds) || seconds <= waitBounds[i] {
			c.waits[i]++
		}
	}
}
