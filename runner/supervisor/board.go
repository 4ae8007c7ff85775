package supervisor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// The board follows the journal, and pushes what changes to those who wait.
type board struct {
	mu        sync.Mutex
	pending   map[store.ProposalID]store.Proposal
	mailboxes map[*mailbox]bool
}

// A mailbox joins the changes that come while its owner is busy, so that a slow
// one holds up nobody and takes bounded memory.
type mailbox struct {
	// only, if set, is the one proposal that the owner cares about.
	only      store.ProposalID
	full      chan struct{}
	tasks     map[store.TaskID]store.Task
	proposals map[store.ProposalID]store.Proposal
	usage     map[store.TaskID]runner.Usage
}

func newBoard(ctx context.Context, journal *store.Journal) (*board, error) {
	pending, err := journal.Proposals(ctx, store.ProposalQuery{Pending: true})
	b := &board{pending: map[store.ProposalID]store.Proposal{}, mailboxes: map[*mailbox]bool{}}
	b.post(runner.Update{Proposals: pending})
	journal.Observe(func(d store.Delta) { b.post(runner.Update{Tasks: d.Tasks, Proposals: d.Proposals}) })
	return b, err
}

func (b *board) post(update runner.Update) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range update.Proposals {
		if b.pending[p.ID] = p; p.State != store.Pending {
			delete(b.pending, p.ID)
		}
	}
	for box := range b.mailboxes {
		box.put(update)
	}
}

// repost tells watchers that something beside a pending proposal has changed.
func (b *board) repost(id store.ProposalID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p, ok := b.pending[id]; ok {
		for box := range b.mailboxes {
			box.put(runner.Update{Proposals: []store.Proposal{p}})
		}
	}
}

func (box *mailbox) put(update runner.Update) {
	for _, p := range update.Proposals {
		if box.only == 0 || box.only == p.ID {
			box.proposals[p.ID] = p
		}
	}
	if box.only == 0 {
		for _, t := range update.Tasks {
			box.tasks[t.ID] = t
		}
		for _, u := range update.Usage {
			box.usage[u.Task] = u
		}
	}
	if len(box.proposals)+len(box.tasks)+len(box.usage) > 0 {
		select {
		case box.full <- struct{}{}:
		default:
		}
	}
}

func (b *board) subscribe(only store.ProposalID) (box *mailbox, unsubscribe func()) {
	box = &mailbox{
		only: only, full: make(chan struct{}, 1),
		tasks:     map[store.TaskID]store.Task{},
		proposals: map[store.ProposalID]store.Proposal{},
		usage:     map[store.TaskID]runner.Usage{},
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mailboxes[box] = true
	return box, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.mailboxes, box)
	}
}

// next waits for something to be in a mailbox, and empties it.
func (b *board) next(ctx context.Context, box *mailbox) (runner.Update, error) {
	select {
	case <-box.full:
	case <-ctx.Done():
		return runner.Update{}, ctx.Err()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	defer clear(box.tasks)
	defer clear(box.proposals)
	defer clear(box.usage)
	return runner.Update{Tasks: inOrder(box.tasks), Proposals: inOrder(box.proposals), Usage: inOrder(box.usage)}, nil
}

func (b *board) pendingProposals() []store.Proposal {
	b.mu.Lock()
	defer b.mu.Unlock()
	return inOrder(b.pending)
}

// pendingChange returns a task's pending change. It never has more than one.
func (b *board) pendingChange(task store.TaskID) (store.Proposal, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.pending {
		if p.Task == task && p.Kind == store.KindChange {
			return p, true
		}
	}
	return store.Proposal{}, false
}

func inOrder[Key cmp.Ordered, Value any](m map[Key]Value) []Value {
	var values []Value
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

func (s *supervisor) watch(ctx context.Context, _ wire.None, conn *wire.Conn) error {
	ctx = untilHangUp(ctx, conn)
	box, unsubscribe := s.board.subscribe(0)
	defer unsubscribe()
	// Proposals are read first, so that the task of each is among the tasks.
	update := runner.Update{Proposals: s.board.pendingProposals(), Usage: s.latestUsage()}
	var err error
	for update.Tasks, err = s.journal.Tasks(ctx); err == nil; update, err = s.board.next(ctx, box) {
		if err := conn.Send(update); err != nil {
			return err
		}
	}
	return err
}
