package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/boundary/policy"
)

// A passage is one connection, or one request that is read, from its verdict to its entry.
type passage struct {
	g  *Gateway
	to policy.Destination
	// host is masked.
	host string
	// reviews is how many there had been before its ruling.
	reviews int64
	// ctx ends with the passage. Its cause is a refusal if it is cut off.
	ctx            context.Context
	cut            context.CancelCauseFunc
	sent, received atomic.Int64

	mu    sync.Mutex
	entry Entry
	// approved is set if the operator let it through, and no rule or grant does.
	approved bool
	ended    bool
	release  []func() bool
}

// begin returns a passage, which must be ended.
func (g *Gateway) begin(ctx context.Context, to policy.Destination) (*passage, error) {
	if !g.enter() {
		return nil, refusef(http.StatusServiceUnavailable, "the task has ended")
	}
	p := &passage{g: g, to: to, reviews: g.reviews.Load(), entry: Entry{Time: time.Now(), To: g.masked(to)}}
	p.host = p.entry.To.Host
	p.ctx, p.cut = context.WithCancelCause(ctx)
	p.release = append(p.release, context.AfterFunc(g.life, func() { p.cut(nil) }))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.passages[p] = true
	return p, nil
}

func (g *Gateway) masked(to policy.Destination) policy.Destination {
	to.Host, to.Method, to.Path = g.Secrets.Mask(to.Host), g.Secrets.Mask(to.Method), g.Secrets.Mask(to.Path)
	return to
}

// decide hands the warden a request without its secrets.
func (g *Gateway) decide(ctx context.Context, r Request) (string, error) {
	r.To, r.Question, r.Query, r.Rule = g.masked(r.To), g.masked(r.Question), g.Secrets.Mask(r.Query), g.Secrets.Mask(r.Rule)
	if slices.ContainsFunc(r.Grants, func(rule string) bool { return g.Secrets.Mask(rule) != rule }) {
		r.Grants = nil
	}
	return g.Warden.Decide(ctx, r)
}

// admit returns nil once the passage may go ahead. It calls waiting before it
// waits for the operator.
func (s *session) admit(p *passage, r Request, waiting func()) (err error) {
	g := s.g
	if err := g.meter.request(r.Size); err != nil {
		return err
	} else if s.crowded != nil {
		return s.crowded
	}
	var rule string
	if r.Verdict == policy.Ask {
		rule, err = s.approval(p, &r, waiting)
	}
	if r.Verdict != policy.Ask && err == nil {
		rule, err = g.decide(p.ctx, r)
	}
	if err == nil {
		err = context.Cause(p.ctx)
	}
	if err != nil {
		return err
	}
	p.send(0)
	defer func() {
		// A review passes over what is not yet let through.
		if g.reviews.Load() != p.reviews {
			p.review(g.Warden.Rules())
		}
		err = context.Cause(p.ctx)
	}()
	p.note(func(e *Entry) {
		e.Rule, p.approved = g.Secrets.Mask(rule), r.Verdict == policy.Ask
		// What lasts is recorded early too, so that a crash cannot hide it.
		p.release = append(p.release, time.AfterFunc(time.Second, p.recordOpen).Stop)
	})
	return nil
}

// approval waits for the operator's yes, unless the connection has it already.
// It leaves in r the ruling as it is afterwards, by a new grant for instance.
func (s *session) approval(p *passage, r *Request, waiting func()) (string, error) {
	if rule, ok := s.approved[r.Question]; ok {
		return rule, nil
	}
	waiting()
	rule, err := s.g.ask(p.ctx, r)
	if err != nil {
		return "", err
	}
	if r.Route = s.g.Warden.Rules().Network(r.To); r.Verdict == policy.Ask && rule == "" {
		return s.approval(p, r, func() {}) // the grant that made asking needless is gone again
	} else if r.Verdict == policy.Ask && r.Question.Method == "" {
		s.approved = map[policy.Destination]string{r.Question: rule}
	}
	return rule, nil
}

func (p *passage) send(n int) {
	p.sent.Add(int64(n))
	p.g.Warden.Sent(p.host, int64(n))
}

func (p *passage) receive(n int) { p.received.Add(int64(n)) }

func (p *passage) note(change func(*Entry)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.entry)
}

func (p *passage) review(rules *policy.Policy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.entry.Rule == "" {
		return // it is judged again when its wait is over
	}
	if r := rules.Network(p.to); r.Verdict == policy.Deny || r.Verdict == policy.Ask && !p.approved {
		p.cut(refusef(http.StatusForbidden, "it was cut off, as it is no longer allowed: %s", r.Rule))
	} else if at, err := netip.ParseAddrPort(p.entry.Address); err == nil && p.g.upstream.resolves(p.to) {
		if r := rules.AddressOf(p.to, at.Addr()); r.Verdict == policy.Deny {
			p.cut(refusef(http.StatusForbidden, "it was cut off, as its address is no longer allowed: %s", r.Rule))
		}
	}
}

func (p *passage) recordOpen() {
	p.note(func(e *Entry) {
		if open := *e; !p.ended {
			open.Open = true
			p.g.Warden.Record(open)
		}
	})
}

// fail ends the passage, and returns what to tell the task.
func (p *passage) fail(err error) *Refusal {
	if cause := context.Cause(p.ctx); cause != nil {
		err = cause
	} else if barred, ok := errors.AsType[*barredError](err); ok {
		p.note(func(e *Entry) { e.Rule = "" })
		_, err = p.g.decide(p.ctx, Request{To: p.to, Route: policy.Route{Verdict: policy.Deny, Rule: barred.Error()}})
	} else if spent := p.g.meter.spent(0); spent != nil {
		err = spent // the transport hides why a write failed
	}
	r := p.g.explain(p.to.Address(), err)
	p.note(func(e *Entry) {
		switch begun := e.Status != 0 || p.received.Load() > 0; {
		case !begun:
			e.Status, e.Error = r.Code, r.Message
		case r.Code != StatusAbandoned: // a program need not read a reply to its end
			e.Error = r.Message
		}
	})
	p.end()
	return r
}

// end records the passage. Only its first call counts.
func (p *passage) end() {
	p.mu.Lock()
	first, e, releases := !p.ended, p.entry, p.release
	p.ended = true
	p.mu.Unlock()
	if !first {
		return
	}
	for _, release := range releases {
		release()
	}
	p.cut(nil)
	e.Sent, e.Received, e.Took = p.sent.Load(), p.received.Load(), time.Since(e.Time)
	p.g.Warden.Record(e)
	p.g.mu.Lock()
	delete(p.g.passages, p)
	p.g.mu.Unlock()
	p.g.work.Done()
}
