package supervisor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// longestReason bounds a task's own words in a request.
const longestReason = 64 << 10

// A request is one call from a program in a sandbox. All of it is a claim.
type request struct {
	wire.Ask
	task *live
	conn *wire.Conn
}

// say prints a line on the asking program's standard error.
func (r request) say(line store.Text) {
	_, _ = r.conn.Writer(wire.Stderr).Write([]byte("agentgate: " + line + "\n")) // a hang-up ends the request
}

// acceptRequests serves a task's programs until its command ends. These routes
// are all that a sandbox can reach, and none of them decides anything.
func (s *supervisor) acceptRequests(t *live) {
	routes := map[wire.Op]handler{
		wire.OpRequest: s.serveRequest(t, s.requestCommand),
		wire.OpPropose: s.serveRequest(t, s.requestChange),
	}
	// Calls that are never finished must not take memory without bound.
	slots := make(chan struct{}, t.policy.Limits().Pending+8)
	for {
		select {
		case slots <- struct{}{}:
		case <-t.running.Done():
			return
		}
		conn, err := t.sandbox.Accept(t.running)
		if err != nil {
			return
		}
		t.workers.Go(func() {
			defer func() { <-slots }()
			conn.CloseWith(t.running)
			var op wire.Op
			_ = conn.Receive(&op) // garbage has no route
			dispatch(t.running, routes, op, conn)
		})
	}
}

func (s *supervisor) serveRequest(t *live, do func(context.Context, request) (code int, err error)) handler {
	return converse(func(ctx context.Context, ask wire.Ask, conn *wire.Conn) error {
		if len(ask.Reason) > longestReason {
			return runner.Invalid.Errorf("a reason or message may have %d bytes, and this has %d", longestReason, len(ask.Reason)).WithHint("shorten it")
		}
		leave, err := t.quota.enter(t.policy.Limits().Pending, t.policy.Limits().RequestsPerMinute, time.Now())
		if err != nil {
			t.quota.noted.Do(func() {
				report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(err.Error())}))
			})
			return err
		}
		defer leave()
		t.recorder.Flush()
		code, err := do(untilHangUp(ctx, conn), request{ask, t, conn})
		if err != nil {
			return err
		}
		return conn.Send(wire.Exit{Code: code})
	})
}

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
