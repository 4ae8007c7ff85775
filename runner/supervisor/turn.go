package supervisor

import (
	"context"
	"errors"
	"sync"

	"agentgate/runner"
	"agentgate/runner/internal/conversation"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// talk is where a live task's conversation stands. Turns are the word of the
// agent's hooks, which can bring on a proposal or put off feedback, and no more.
type talk struct {
	opening opening
	keeper  keeper
	typist  typist
	// changed wakes [supervisor.converse].
	changed chan struct{}

	mu       sync.Mutex
	keyboard conversation.Keyboard
	// unoffered is set from a turn's end until its changes are proposed.
	unoffered bool
	// due is set if feedback may be owed, and words are the operator's that are yet to be typed.
	due   bool
	words string
	// sent was given to the agent, which has not yet said that it took it.
	sent letter
}

func (k *talk) open(o opening) {
	k.opening, k.due, k.words, k.sent = o, o.due, o.words, o.given
	k.keyboard.Busy = o.given.text != ""
}

func (k *talk) update(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// turnBegan follows the agent's taking a prompt.
func (s *supervisor) turnBegan(t *live, prompt string) {
	k := &t.talk
	k.typist.heard.Store(true)
	var ours bool
	k.update(func() {
		k.keyboard.Took(prompt)
		ours = k.sent.text.In(prompt) || k.typist.entered.Load()
	})
	if ours {
		s.noteTold(t)
	}
}

// noteTold records that the agent has what was sent to it.
func (s *supervisor) noteTold(t *live) {
	k := &t.talk
	k.update(func() {
		if len(k.sent.about) > 0 {
			report(s.journal.Append(t.id, store.BySupervisor, store.Told{Proposals: k.sent.about}))
		}
		k.sent, k.words = letter{}, ""
	})
}

func (s *supervisor) turnEnded(t *live) {
	s.assumeTold(t)
	t.talk.typist.heard.Store(true)
	t.talk.update(func() { t.talk.keyboard.Busy, t.talk.unoffered = false, true })
}

// assumeTold takes the end of a turn as the receipt for the agent's arguments, should no hook have given one.
func (s *supervisor) assumeTold(t *live) {
	k := &t.talk
	var given bool
	if k.update(func() { given = k.sent.text != "" && k.sent.text == k.opening.given.text }); given {
		s.noteTold(t)
	}
}

// converse proposes what each turn of an interactive agent leaves, and types feedback between turns.
func (s *supervisor) converse(t *live) {
	if t.agent == nil || !t.hasTerminal() || t.talk.opening.batch {
		return
	}
	for k := &t.talk; ; {
		var unoffered bool
		k.mu.Lock()
		if !k.keyboard.Busy && !s.reviews.open(t.id, s.board) {
			unoffered, k.unoffered = k.unoffered, false
		}
		k.mu.Unlock()
		if unoffered {
			s.offerTurn(t)
		}
		if k.opening.converses {
			s.typeFeedback(t)
		}
		select {
		case <-k.changed:
		case <-t.running.Done():
			return
		}
	}
}

// errReviewed keeps a turn's changes from replacing a proposal that is being reviewed.
var errReviewed = errors.New("the pending change is being reviewed")

func (s *supervisor) offerTurn(t *live) {
	if t.unchanged() {
		return
	}
	before, _ := s.board.pendingChange(t.id)
	result, err := s.offerTask(t.running, t.id, offer{by: store.ByTask, env: t.env, yields: true})
	switch p := result.Proposal; {
	case t.running.Err() != nil: // its end proposes them
	case errors.Is(err, errReviewed):
		t.talk.update(func() { t.talk.unoffered = true })
	case err != nil:
		problem := runner.AsError(err)
		s.warn(t, "%s", joinSentences("this turn's changes are kept but not proposed", problem.Message, problem.Hint))
	case p != nil && p.ID != before.ID:
		t.notifyOf(p.ID, "is ready for your review", p.Title)
	}
}

// reviews counts the consoles that have each proposal open.
type reviews struct {
	mu    sync.Mutex
	count map[store.ProposalID]int
}

func (r *reviews) add(id store.ProposalID, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count == nil {
		r.count = map[store.ProposalID]int{}
	}
	if r.count[id] += n; r.count[id] == 0 {
		delete(r.count, id)
	}
}

// open reports whether a task's pending change is being reviewed.
func (r *reviews) open(task store.TaskID, b *board) bool {
	p, pending := b.pendingChange(task)
	r.mu.Lock()
	defer r.mu.Unlock()
	return pending && r.count[p.ID] > 0
}

// review keeps a change from being replaced by a later turn's, until it is decided or the caller hangs up.
func (s *supervisor) review(ctx context.Context, id store.ProposalID) (wire.None, error) {
	p, err := s.journal.Proposal(ctx, id)
	if err != nil {
		return wire.None{}, err
	}
	s.reviews.add(id, 1)
	_, err = s.decided(ctx, id)
	s.reviews.add(id, -1)
	if t := s.liveTask(p.Task); t != nil {
		t.talk.update(func() {})
	}
	return wire.None{}, err
}
