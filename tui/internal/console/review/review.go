// Package review shows one proposal and takes the operator's decision on it.
//
// A [Model] holds what every kind of request shares: the heading, the status
// rows, the reason box, the second key, and the one path to Approve and Deny.
// What a kind looks like, and the ways to approve it, are its body's.
package review

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/console/tty"
)

// Config is what a review takes from its console.
type Config struct {
	// Ctx ends the review's background work, but not a decision that is under way.
	Ctx    context.Context
	Reader store.Reader
	// Client is nil for a review that can decide nothing.
	Client *runner.Client
	Theme  *theme.Theme
	Keys   *keys.Map
	Guard  *guard.Guard
	// Env is the operator's environment, for the pager and the editor.
	Env []string
}

// Closed says that the operator left the review.
type Closed struct{}

// Decided says that the operator decided the proposal here.
type Decided struct {
	Proposal store.Proposal
	// Feedback says where that went, if the task is an agent. Unheard is set if it could not be resumed.
	Feedback string
	Unheard  bool
}

// Replaced says that the operator had a new proposal take this one's place.
type Replaced struct{ ID store.ProposalID }

// A supervisor is the part of [runner.Client] that a review calls.
type supervisor interface {
	Approve(context.Context, runner.Approval) (store.Proposal, error)
	Deny(context.Context, runner.Denial) (store.Proposal, error)
	Outlook(context.Context, runner.Part) (runner.Outlook, error)
	Check(context.Context, runner.Part) ([]store.CheckResult, error)
	Refresh(context.Context, store.TaskID) (runner.Refreshed, error)
	Offer(context.Context, runner.Offer) (runner.Offered, error)
}

// A Model is the review of one proposal.
type Model struct {
	ctx    context.Context
	reader store.Reader
	client supervisor
	theme  *theme.Theme
	keys   *keys.Map
	guard  *guard.Guard
	env    []string
	// exec lends the terminal to a program.
	exec func(*exec.Cmd, tea.ExecCallback) tea.Cmd

	proposal store.Proposal
	task     store.Task
	body     body
	outputs  map[store.Digest]*output

	width, height int
	focused       bool
	rows          arrangement
	// prompt takes every key while it is open.
	prompt prompt
	// reason goes to the task with the decision. It outlasts one that fails.
	reason store.Text
	// busy is set while a call that decides or replaces the proposal is under way.
	busy bool
	// outlookDelay is how long a change waits before it fetches its outlook.
	outlookDelay time.Duration

	// since is shown in this review's place if it is set, and is itself partial.
	since   *Model
	partial bool
	// reviewedBefore is set once the task is known to be an agent that has had a change decided.
	reviewedBefore bool
	// review holds the proposal until letGo is called. Either may be nil.
	review func(context.Context, store.ProposalID) error
	letGo  context.CancelFunc
}

// New returns the review of p, which t asks for. It reads nothing yet.
func New(c Config, p store.Proposal, t store.Task) *Model {
	m := &Model{
		ctx: c.Ctx, reader: c.Reader, theme: c.Theme, keys: c.Keys, guard: c.Guard, env: c.Env, exec: tty.Exec,
		proposal: p, task: t, outputs: map[store.Digest]*output{}, outlookDelay: outlookDelay,
	}
	if c.Client != nil {
		m.client, m.review = c.Client, c.Client.Review
	}
	m.body = newBody(m)
	return m
}

// Init starts to read what is on screen.
func (m *Model) Init() tea.Cmd { return tea.Batch(m.Recheck(), m.lookBack()) }

// Recheck asks again how an approval would go. The review never polls, so call
// it when the project or the other proposals may have changed.
func (m *Model) Recheck() tea.Cmd { return m.after(m.body.recheck()) }

// SetSize sets the size of the view, and keeps the operator's place. The next
// message starts the reading of what has come into sight.
func (m *Model) SetSize(width, height int) {
	m.width, m.height = width, height
	if m.since != nil {
		m.since.SetSize(width, height)
	}
	m.arrange()
}

// SetFocus makes the model a full review, or a preview with no cursor.
func (m *Model) SetFocus(focused bool) {
	if m.focused = focused; !focused {
		m.since = nil
	}
	m.keepHold()
	m.arrange()
}

// SetProposal brings the proposal's state up to date. A box that is open stays
// open, so that what is being typed into it reaches nothing else.
func (m *Model) SetProposal(p store.Proposal) tea.Cmd {
	if p.ID != m.proposal.ID || p.Digest != m.proposal.Digest {
		return nil
	}
	was := m.proposal.State
	m.proposal = p
	m.body.revise(was)
	return m.Recheck()
}

// Typing reports whether a box is open, which wants every key.
func (m *Model) Typing() bool { return m.prompt != nil || m.since != nil && m.since.Typing() }

// A reply is the result of a review's background work. Every review of a console
// is sent every message, and acts only on its own.
type reply struct {
	owner *Model
	apply func() tea.Cmd
}

// background runs work off the console's goroutine, and then what it returns on
// that goroutine. Only the latter may touch the model.
func (m *Model) background(work func() (apply func() tea.Cmd)) tea.Cmd {
	return func() tea.Msg { return reply{m, work()} }
}

// Update takes a key, or any other message of the console.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return m.after(m.press(msg))
	case reply:
		if msg.owner == m && msg.apply != nil {
			return m.after(msg.apply())
		}
	}
	if m.since != nil {
		return tea.Batch(m.body.update(msg), m.since.Update(msg))
	}
	return m.body.update(msg)
}

// after follows anything that may have changed what is on screen.
func (m *Model) after(cmd tea.Cmd) tea.Cmd {
	m.keepHold()
	m.arrange()
	return tea.Batch(cmd, m.body.update(nil))
}

func (m *Model) press(k tea.KeyMsg) tea.Cmd {
	switch {
	case m.prompt != nil:
		return m.prompt.press(k)
	case m.since != nil:
		return m.pressSince(k)
	case k.Paste:
		return nil
	case key.Matches(k, m.keys.Deny):
		return m.askReason()
	}
	for _, way := range m.body.ways() {
		if key.Matches(k, way.key) {
			return m.ifMayDecide(way.do)
		}
	}
	cmd, used := m.body.press(k)
	if !used && key.Matches(k, m.keys.Back) {
		return func() tea.Msg { return Closed{} }
	}
	return cmd
}

// Decides reports whether k denies, or is one of the ways to approve.
func (m *Model) Decides(k tea.KeyMsg) bool {
	return key.Matches(k, m.keys.Deny) || slices.ContainsFunc(m.body.ways(), func(way choice) bool { return key.Matches(k, way.key) })
}

// Keys returns the bindings that work now, the most important first. A preview
// has only the further ways to approve: its screen names the plain one.
func (m *Model) Keys() []key.Binding {
	if m.prompt != nil {
		return m.prompt.keys()
	}
	if m.since != nil {
		return m.sinceKeys()
	}
	var first, last []key.Binding
	if ways := m.body.ways(); m.decidable() {
		for i, way := range ways {
			if i == 0 {
				first = append(first, way.key)
			} else {
				last = append(last, way.key)
			}
		}
		first = append(first, m.keys.Deny)
	}
	if !m.focused {
		return last
	}
	urgent, others := m.body.keys()
	return slices.Concat(first, urgent, []key.Binding{m.keys.Back}, last, others)
}
