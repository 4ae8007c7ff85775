package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/since"
)

// lookBack finds out whether there is a last review to compare with.
func (m *Model) lookBack() tea.Cmd {
	p := m.proposal
	if p.Change == nil || m.task.Agent == "" || m.partial {
		return nil
	}
	return m.background(func() func() tea.Cmd {
		reviewed, _ := since.Reviewed(m.ctx, m.reader, p) // the key works without its hint, and then gives the error
		return func() tea.Cmd {
			m.reviewedBefore = len(reviewed) > 0
			return nil
		}
	})
}

// showSince lays what changed since the task's last review over the whole change.
// It is a review of its own, in which nothing can be decided.
func (m *Model) showSince() tea.Cmd {
	p := m.proposal
	return notice.While("comparing with the last review", m.background(func() func() tea.Cmd {
		r, err := since.Review(m.ctx, m.reader, p)
		return func() tea.Cmd {
			switch {
			case err != nil:
				return notice.Say(notice.Warning, err.Error())
			case len(r.Files) == 0:
				return notice.Say(notice.Plain, "no file has changed since "+r.Review.String())
			case !m.focused || m.prompt != nil:
				return nil
			}
			shown := store.Proposal{ID: p.ID, Task: p.Task, State: store.Pending, Digest: p.Digest, Rule: p.Rule, Request: r.Request}
			shown.Title = store.Text(fmt.Sprintf("Only what changed since %s", r.Review))
			m.since = New(Config{Ctx: m.ctx, Reader: m.reader, Theme: m.theme, Keys: m.keys, Guard: guard.New(time.Now), Env: m.env}, shown, m.task)
			m.since.partial = true
			m.since.SetFocus(true)
			m.since.SetSize(m.width, m.height)
			return m.since.Init()
		}
	}))
}

// pressSince takes a key while only the news is shown. A decision is on the whole
// change, so its key brings that back first.
func (m *Model) pressSince(k tea.KeyMsg) tea.Cmd {
	r := &m.keys.Review
	switch inner := m.since; {
	case inner.Typing() || k.Paste:
	case key.Matches(k, m.keys.Deny):
		m.since = nil
		return m.askReason()
	case m.Decides(k) || key.Matches(k, r.Select, r.SelectAll, r.Comment):
		m.since = nil
		return notice.Say(notice.Plain, "this is the whole change: decide, select and comment here")
	case key.Matches(k, r.Since):
		m.since = nil
		return nil
	case key.Matches(k, m.keys.Back):
		cmd, used := inner.body.press(k)
		if !used {
			m.since = nil
		}
		return inner.after(cmd)
	}
	return m.since.Update(k)
}

func (m *Model) sinceKeys() []key.Binding {
	if m.since.Typing() {
		return m.since.Keys()
	}
	return slices.Insert(m.since.Keys(), 0, keys.As(m.keys.Review.Since, "whole change"))
}
