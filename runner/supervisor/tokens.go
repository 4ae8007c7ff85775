package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner/internal/usage"
	"agentgate/store"
)

// A tokenMeter counts a task's tokens as the replies pass its gateway, and holds
// its requests to a model while a budget is spent.
type tokenMeter struct {
	gateway.Secrets
	n *network
	// unrecorded is what replies have shown and the journal does not have yet.
	// A client may send its next request before a reply has quite ended.
	unrecorded atomic.Int64
}

func (m *tokenMeter) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	send := func(r *http.Request) (*http.Response, error) { return m.Secrets.RoundTrip(r, next) }
	if !usage.Spends(r) {
		return send(r)
	}
	if err := m.awaitBudget(r.Context()); err != nil {
		return nil, err
	}
	leave, open := m.n.traffic.hold()
	if !open {
		return nil, forbidden("the task's connections can no longer be recorded")
	}
	return usage.RoundTrip(r, send, &tally{m: m, host: store.Text(m.Mask(r.URL.Host)), leave: leave})
}

// awaitBudget returns once neither the task nor an ancestor has spent its budget.
func (m *tokenMeter) awaitBudget(ctx context.Context) error {
	s, t := m.n.s, m.n.asker
	if t.setup.Limits.Tokens == 0 && t.setup.Parent == 0 {
		return nil
	}
	box, unsubscribe := s.board.subscribe(0)
	defer unsubscribe()
	defer t.wait()()
	for {
		if spent, err := m.enforce(); err != nil || !spent {
			return unrecorded(err)
		}
		if _, err := s.board.next(ctx, box); err != nil {
			return err
		}
	}
}

// enforce pauses the eldest task of the lineage whose budget is spent, or the
// meter's own if that one has ended. It reports whether there is such a task.
func (m *tokenMeter) enforce() (spent bool, err error) {
	s := m.n.s
	lineage, unlock, err := s.lockSpending(m.n.asker.id)
	if err != nil {
		return false, err
	}
	defer unlock()
	for _, owner := range slices.Backward(lineage) {
		if owner.Tokens.Total += m.unrecorded.Load(); !owner.Tokens.Spent() {
			continue
		}
		held := owner
		if !owner.State.Live() {
			held = lineage[0]
		}
		if t := s.liveTask(held.ID); t != nil && !held.Paused && t.running.Err() == nil {
			s.pauseSpent(t, owner)
		}
		return true, nil
	}
	return false, nil
}

func (s *supervisor) pauseSpent(t *live, owner store.Task) {
	alert := store.Alert{
		Anomaly: "tokens", Response: string(policy.Pause),
		Message:  store.Text(fmt.Sprintf("%s has used %d tokens of a budget of %d", owner.ID, owner.Tokens.Total, owner.Tokens.Budget)),
		Evidence: []store.Text{store.Text(fmt.Sprintf("`agentgate resume %s` gives it %d more, as limits.tokens says", t.id, owner.Limits.Tokens))},
	}
	err := s.journal.Append(t.id, store.ByPolicy, alert)
	if err == nil {
		err = s.pause(context.Background(), store.ByPolicy, t.id, true)
	}
	switch {
	case t.running.Err() != nil: // it ended first
	case err != nil:
		t.halt(halt{store.Stopped, exitKilled, store.Text(fmt.Sprintf("%s, and it could not be paused: %v", alert.Message, err))})
	default:
		t.notify("%s, so %s is paused; %s", alert.Message, t.id, alert.Evidence[0])
	}
}

// lockSpending returns a task and then its ancestors, whose spending only the
// caller may change until it unlocks.
func (s *supervisor) lockSpending(id store.TaskID) (lineage []store.Task, unlock func(), err error) {
	read := func() (lineage []store.Task, err error) {
		for next := id; next != 0; {
			task, err := s.journal.Task(context.Background(), next.String())
			if next != id && errors.Is(err, store.ErrNotFound) {
				break // it was pruned
			} else if err != nil {
				return nil, err
			}
			if child := len(lineage) - 1; child >= 0 && lineage[child].Limits.Tokens == task.Limits.Tokens {
				lineage[child].Tokens.Budget = 0 // it is the parent's, and the operator goes on from it there
			}
			lineage, next = append(lineage, task), task.Parent
		}
		return lineage, nil
	}
	if lineage, err = read(); err != nil {
		return nil, nil, err
	}
	unlock = s.budgets.lock(lineage[len(lineage)-1].ID)
	if lineage, err = read(); err != nil {
		unlock()
	}
	return lineage, unlock, err
}

// goOn thaws a task for the operator. Each spent budget that would hold it is
// first raised, to what is used and limits.tokens more.
func (s *supervisor) goOn(ctx context.Context, id store.TaskID) error {
	t, err := s.requireLive(ctx, id)
	if err != nil {
		return err
	}
	lineage, unlock, err := s.lockSpending(id)
	if err != nil {
		return err
	}
	defer unlock()
	for _, owner := range lineage {
		if used := owner.Tokens.Total + t.network.tokens.unrecorded.Load(); owner.Tokens.Budget > 0 && used >= owner.Tokens.Budget {
			owner.Tokens.Budget = used + owner.Limits.Tokens
			if err := s.journal.Append(owner.ID, s.operator, store.Counted{Spending: owner.Tokens}); err != nil {
				return err
			}
		}
	}
	return s.pause(ctx, s.operator, id, false)
}

// A tally journals the replies to one request, off the path of their bytes.
type tally struct {
	m       *tokenMeter
	host    store.Text
	writers sync.WaitGroup
	// leave lets the task's end be recorded.
	leave func()
}

func (y *tally) Grew(tokens int64) { y.m.unrecorded.Add(tokens) }

func (y *tally) Replied(reply usage.Reply) {
	y.writers.Go(func() {
		spent, err := y.m.record(y.host, reply)
		if err == nil && spent {
			_, err = y.m.enforce()
		}
		if err != nil {
			y.m.n.asker.halt(halt{store.Failed, exitKilled, store.Text(fmt.Sprintf("its tokens could not be recorded: %v", err))})
		}
	})
}

func (y *tally) Close() {
	go func() {
		y.writers.Wait()
		y.leave()
	}()
}

// record adds a reply to the task and to its ancestors, and reports whether one of them has spent its budget.
func (m *tokenMeter) record(host store.Text, reply usage.Reply) (spent bool, err error) {
	s, id := m.n.s, m.n.asker.id
	lineage, unlock, err := s.lockSpending(id)
	if err != nil {
		return false, err
	}
	defer unlock()
	defer m.unrecorded.Add(-reply.Total())
	for _, owner := range lineage {
		e := store.Counted{
			Host: host, Model: store.Text(m.Mask(reply.Model)), Spending: owner.Tokens,
			Reply: store.Tokens{Input: reply.Input, Cached: reply.Cached, Output: reply.Output},
		}
		sum := &e.Spending
		switch sum.Total += reply.Total(); {
		case owner.ID != id:
			e.Child = id
			sum.Children += reply.Total()
		case reply.Total() == 0:
			sum.Uncounted++
		default:
			sum.Tokens = store.Tokens{Input: sum.Input + reply.Input, Cached: sum.Cached + reply.Cached, Output: sum.Output + reply.Output}
		}
		if err := s.journal.Append(owner.ID, store.ByTask, e); err != nil {
			return false, err
		}
		spent = spent || sum.Spent()
	}
	return spent, nil
}
