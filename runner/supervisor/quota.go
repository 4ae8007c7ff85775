package supervisor

import (
	"sync"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
)

// A quota keeps one task from flooding the operator or the journal.
type quota struct {
	// noted lets only the first refusal into the journal.
	noted sync.Once

	// parent, if set, counts each request too, under parentLimits.
	parent       *quota
	parentLimits policy.Limits

	mu     sync.Mutex
	open   int64
	recent []time.Time
}

// enter admits a request that counts as so many, if there is any room at all.
func (q *quota) enter(limits policy.Limits, count int64, now time.Time) (leave func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.recent) > 0 && now.Sub(q.recent[0]) >= time.Minute {
		q.recent = q.recent[1:]
	}
	if q.open >= limits.Pending {
		return nil, runner.Failed.Errorf("the task has %d requests open, which is its limit", limits.Pending).
			WithHint("wait for a decision; limits.pending in the policy raises the limit")
	}
	if int64(len(q.recent)) >= limits.RequestsPerMinute {
		return nil, runner.Failed.Errorf("the task has made %d requests in a minute, which is its limit", limits.RequestsPerMinute).
			WithHint("wait a while; limits.requests_per_minute in the policy raises the limit")
	}
	leaveParent := func() {}
	if q.parent != nil {
		if leaveParent, err = q.parent.enter(q.parentLimits, count, now); err != nil {
			return nil, err
		}
	}
	q.open += count
	for range count {
		q.recent = append(q.recent, now)
	}
	return func() {
		leaveParent()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.open -= count
	}, nil
}
