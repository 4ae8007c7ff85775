package supervisor

import (
	"sync"
	"sync/atomic"
	"time"

	"agentgate/runner"
)

// A quota keeps one task from flooding the operator or the journal.
type quota struct {
	// waiting counts the requests that wait for the operator.
	waiting atomic.Int64
	// noted lets only the first refusal into the journal.
	noted sync.Once

	mu     sync.Mutex
	open   int64
	recent []time.Time
}

func (q *quota) enter(atOnce, perMinute int64, now time.Time) (leave func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.recent) > 0 && now.Sub(q.recent[0]) >= time.Minute {
		q.recent = q.recent[1:]
	}
	if q.open >= atOnce {
		return nil, runner.Failed.Errorf("the task already has %d requests open, which is its limit", q.open).
			WithHint("wait for a decision; limits.pending in the policy raises the limit")
	}
	if int64(len(q.recent)) >= perMinute {
		return nil, runner.Failed.Errorf("the task has made %d requests in a minute, which is its limit", perMinute).
			WithHint("wait a while; limits.requests_per_minute in the policy raises the limit")
	}
	q.open++
	q.recent = append(q.recent, now)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.open--
	}, nil
}
