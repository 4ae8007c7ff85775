package viewer

import (
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
)

// A Page is a screen that reviews one proposal, and closes when that is decided.
type Page struct {
	*Viewer
	id    store.ProposalID
	front bool
	// Alone is set if nothing lies behind the page. It then closes soon after a
	// decision that was made elsewhere too.
	Alone bool
}

// Linger is how long a proposal stays on screen after it was decided elsewhere.
// A key that was already on its way then finds it, and not what comes next.
const Linger = 1500 * time.Millisecond

type lingered struct{ page *Page }

type fetched struct {
	page     *Page
	proposal store.Proposal
	task     store.Task
	err      error
}

// NewPage returns the page for a proposal, and the command that loads it.
func NewPage(shared screen.Shared, id store.ProposalID) (*Page, tea.Cmd) {
	p := &Page{Viewer: New(shared), id: id}
	return p, p.fetch()
}

func (p *Page) fetch() tea.Cmd {
	s, id := p.shared, p.id
	return notice.While("opening "+id.String(), func() tea.Msg {
		f := fetched{page: p}
		if f.proposal, f.err = s.Reader.Proposal(s.Ctx, id); f.err == nil {
			f.task, f.err = s.Reader.Task(s.Ctx, f.proposal.Task.String())
		}
		return f
	})
}

// Update implements [screen.Screen].
func (p *Page) Update(msg tea.Msg) tea.Cmd {
	leave := screen.Close{Screen: p}
	switch msg := msg.(type) {
	case screen.Shown:
		p.front = true
		p.Place(screen.Rect(msg), true)
	case screen.Hidden:
		p.front = false
	case fetched:
		if msg.page == p && msg.err != nil {
			return notice.Fail(msg.err)
		} else if msg.page == p && msg.proposal.ID == p.id {
			return p.Show(&msg.proposal, msg.task)
		}
	case board.Changed:
		return tea.Batch(p.follow(msg), p.Viewer.Update(msg))
	case lingered:
		if msg.page == p && p.settled() && !p.Typing() {
			return p.shared.Go(leave)
		}
	case review.Replaced:
		if p.front {
			p.id = msg.ID
			return p.fetch()
		}
	case review.Decided:
		if msg.Proposal.ID == p.id {
			return p.shared.Go(leave)
		}
	case review.Closed:
		if p.front {
			return p.shared.Go(leave)
		}
	case tea.KeyMsg:
		if p.Proposal() == nil && key.Matches(msg, p.shared.Keys.Back) {
			return p.shared.Go(leave)
		}
	}
	return p.Viewer.Update(msg)
}

// settled reports whether nothing more will come of the proposal.
func (p *Page) settled() bool {
	now := p.Proposal()
	return now != nil && now.ID == p.id && now.State != store.Pending && (now.State != store.Approved || now.Outcome != nil)
}

// follow keeps up with the proposal. If it is decided elsewhere the page stays
// and shows that, so that keys meant for it reach nothing behind it.
func (p *Page) follow(changed board.Changed) tea.Cmd {
	if changed.Whole {
		return p.fetch()
	}
	for _, now := range changed.Proposals {
		if now.ID != p.id {
			continue
		}
		cmd := p.Show(&now, p.shared.Board.Task(now.Task))
		if p.Alone && p.settled() {
			return tea.Batch(cmd, tea.Tick(Linger, func(time.Time) tea.Msg { return lingered{p} }))
		}
		return cmd
	}
	return nil
}
