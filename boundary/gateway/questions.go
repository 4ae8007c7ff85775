package gateway

import (
	"context"
	"sync"

	"agentgate/boundary/policy"
)

// questions are the asks that wait for the operator, so that the connections
// which need one answer share one proposal.
type questions struct {
	mu   sync.Mutex
	open map[topic]*question
}

type topic struct {
	to         policy.Destination
	query      string
	registries bool
}

type question struct {
	waiters  int
	withdraw context.CancelFunc
	answered chan struct{}
	rule     string
	err      error
}

func topicOf(r *Request) topic {
	switch {
	case r.Registries:
		return topic{registries: true}
	case r.Question.Method == "":
		return topic{to: r.Question}
	}
	return topic{to: r.Question, query: r.Query}
}

// ask waits for the answer to a request's question, which is withdrawn when the
// last to wait for it has gone. It returns "" and nil if there is no need to ask.
func (g *Gateway) ask(ctx context.Context, r *Request) (string, error) {
	qs, about := &g.questions, topicOf(r)
	qs.mu.Lock()
	q := qs.open[about]
	if q == nil {
		// An answer that came since the ruling may have made a grant.
		if g.Warden.Rules().Network(r.To).Verdict != policy.Ask {
			qs.mu.Unlock()
			return "", nil
		}
		q = g.raise(about, *r)
	}
	q.waiters++
	qs.mu.Unlock()

	select {
	case <-q.answered:
		return q.rule, q.err
	case <-ctx.Done():
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if q.waiters--; q.waiters == 0 {
		q.withdraw()
		qs.forget(about, q)
	}
	return "", context.Cause(ctx)
}

// raise is called with the questions locked.
func (g *Gateway) raise(about topic, r Request) *question {
	qs := &g.questions
	ctx, withdraw := context.WithCancel(g.life)
	q := &question{withdraw: withdraw, answered: make(chan struct{})}
	if qs.open == nil {
		qs.open = map[topic]*question{}
	}
	qs.open[about] = q
	g.work.Go(func() {
		defer withdraw()
		q.rule, q.err = g.decide(ctx, r)
		qs.mu.Lock()
		defer qs.mu.Unlock()
		qs.forget(about, q)
		close(q.answered)
	})
	return q
}

func (qs *questions) forget(about topic, q *question) {
	if qs.open[about] == q {
		delete(qs.open, about)
	}
}
