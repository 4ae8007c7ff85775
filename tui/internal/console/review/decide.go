package review

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/words"
)

// decidable reports whether the proposal waits for a decision that can be made here.
func (m *Model) decidable() bool { return m.client != nil && m.proposal.State == store.Pending }

// hindrance says why nothing can be decided just now, or returns nil.
func (m *Model) hindrance() tea.Cmd {
	p := m.proposal
	switch {
	case p.State != store.Pending:
		return notice.Say(notice.Warning, fmt.Sprintf("%s is already %s: nothing was decided", p.ID, p.State))
	case m.client == nil:
		return notice.Say(notice.Warning, "this view is read-only")
	case m.busy:
		return notice.Say(notice.Warning, p.ID.String()+" is being dealt with: wait for the result")
	}
	return nil
}

// ifMayDecide acts on the key just pressed, if it was meant for this proposal.
func (m *Model) ifMayDecide(do func() tea.Cmd) tea.Cmd {
	if cmd := m.hindrance(); cmd != nil {
		return cmd
	}
	if err := m.guard.Check(guard.Of(m.proposal)); err != nil {
		return notice.Say(notice.Warning, err.Error())
	}
	return do()
}

// approve sends an approval, after the second key if the body has doubts. Any
// but the plain way tells what it does, and is confirmed too, or has other choices.
func (m *Model) approve(a runner.Approval, told []paragraph, others ...choice) tea.Cmd {
	send := func() tea.Cmd {
		a.Proposal, a.Digest = m.proposal.ID, m.proposal.Digest.String()
		a.Reason, a.Comments = m.reason, m.body.comments()
		client := m.client
		return m.decide("approving", func(ctx context.Context) (store.Proposal, error) { return client.Approve(ctx, a) })
	}
	switch doubts := m.body.doubts(); {
	case len(doubts) > 0:
		m.ask(fmt.Sprintf("Look twice: approve %s?", m.proposal.ID), append(told, doubts...), slices.Insert(others, 0, choice{m.keys.Review.Confirm, send})...)
	case told != nil:
		m.ask(fmt.Sprintf("Approve %s?", m.proposal.ID), told, slices.Insert(others, 0, choice{m.keys.Approve, send})...)
	default:
		return send()
	}
	return nil
}

// askReason opens its box even at a key that came too soon to decide. The reason is
// on its way, and outside a box its first y would approve. The box then has to be
// seen before Enter denies.
func (m *Model) askReason() tea.Cmd {
	if cmd := m.hindrance(); cmd != nil {
		return cmd
	}
	hasty := m.guard.Check(guard.Of(m.proposal)) != nil
	title := "Deny " + m.proposal.ID.String()
	if n := len(m.body.comments()); n > 0 {
		title += ", with " + words.Count(n, "comment")
	}
	box := m.askText(title, "deny", "Why? The task is told.", string(m.reason), func(reason string) tea.Cmd {
		m.reason = store.Text(reason)
		client, denial := m.client, runner.Denial{Proposal: m.proposal.ID, Reason: m.reason, Comments: m.body.comments()}
		return m.decide("denying", func(ctx context.Context) (store.Proposal, error) { return client.Deny(ctx, denial) })
	})
	box.guarded = hasty
	return nil
}

// decide makes a call that ends the proposal's wait. A box may have stood open
// for a while, so the state is looked at once more.
func (m *Model) decide(doing string, call func(context.Context) (store.Proposal, error)) tea.Cmd {
	if cmd := m.hindrance(); cmd != nil {
		return cmd
	}
	m.busy = true
	return notice.While(doing+" "+m.proposal.ID.String(), m.background(func() func() tea.Cmd {
		decided, err := call(context.WithoutCancel(m.ctx))
		var feedback string
		heard := true
		if err == nil && m.task.Agent != "" && m.review != nil {
			feedback, heard = words.Feedback(m.ctx, m.reader, decided)
		}
		return func() tea.Cmd {
			if m.busy = false; err != nil {
				return tea.Batch(notice.Fail(err), m.body.refused(err))
			}
			return tea.Batch(m.SetProposal(decided), func() tea.Msg { return Decided{decided, feedback, !heard} })
		}
	}))
}
