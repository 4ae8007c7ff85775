package review

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// A body shows one kind of request.
type body interface {
	// size says how large the request is, for the heading.
	size() string
	// status returns what to know before deciding, the most pressing first. It may
	// stop after a handful.
	status() []paragraph
	resize(width, height int)
	view() []string
	// ready reports whether what view shows is enough to judge by.
	ready() bool

	// ways are the ways to approve, the plain one first.
	ways() []choice
	// doubts are the reasons for which an approval takes the second key.
	doubts() []paragraph
	comments() []store.Comment
	// refused is told why an approval failed, and may offer a way round.
	refused(err error) tea.Cmd

	// press takes a key that decides nothing, and reports whether it was the body's.
	press(tea.KeyMsg) (tea.Cmd, bool)
	keys() (urgent, others []key.Binding)
	// update takes any other message, or nil, and starts what the view lacks.
	update(tea.Msg) tea.Cmd
	// revise follows a change in the proposal, which was in the given state.
	revise(was store.ProposalState)
	recheck() tea.Cmd
}

func newBody(m *Model) body {
	switch p := m.proposal; {
	case p.Kind == store.KindChange && p.Change != nil:
		return newChange(m)
	case p.Kind == store.KindTool && p.Tool != nil:
		return newToolRequest(m)
	case p.Kind == store.KindCredential && p.Disclosure != nil:
		return newDisclosure(m)
	case p.Kind == store.KindCommand && p.Command != nil && p.Command.Action != nil:
		return newAction(m)
	case p.Kind == store.KindCommand && p.Command != nil:
		return newCommand(m)
	case p.Kind == store.KindTask && p.Child != nil:
		return newChild(m)
	case p.Kind == store.KindMessage && p.Message != nil:
		return newMessage(m)
	case p.Kind == store.KindNetwork && p.Network != nil:
		return newReach(m)
	case p.Kind == store.KindExec && p.Exec != nil:
		return newLaunch(m)
	}
	kind := safe.Line(string(m.proposal.Kind))
	return unknown{newSheet(m, "Request", plain("This version of agentgate cannot show a request of kind "+kind+", and so cannot approve it."))}
}

// unknown is a request from a newer supervisor. It can only be denied.
type unknown struct{ *sheet }

func (unknown) ways() []choice      { return nil }
func (unknown) doubts() []paragraph { return nil }

// A sheet is most of the body of a request that is told in one page of text. The
// kind adds its ways and its doubts.
type sheet struct {
	m     *Model
	title string
	// request is the page, apart from the decision on it.
	request []paragraph
	page    page
}

func newSheet(m *Model, title string, request []paragraph) *sheet {
	s := &sheet{m: m, title: title, request: request}
	s.revise(m.proposal.State)
	return s
}

func (*sheet) size() string              { return "" }
func (*sheet) status() []paragraph       { return nil }
func (*sheet) ready() bool               { return true }
func (*sheet) comments() []store.Comment { return nil }
func (*sheet) refused(error) tea.Cmd     { return nil }
func (*sheet) recheck() tea.Cmd          { return nil }

func (s *sheet) resize(width, height int) { s.page.resize(width, height) }
func (s *sheet) view() []string {
	return s.page.frame(s.m.theme, s.title, s.m.focused && s.m.prompt == nil)
}

func (s *sheet) revise(store.ProposalState) { s.page.set(sections(s.request, s.m.aftermath())) }

func (s *sheet) update(tea.Msg) tea.Cmd {
	return s.m.readOutputs(s.m.printed(), func() { s.revise(s.m.proposal.State) })
}

func (s *sheet) press(k tea.KeyMsg) (tea.Cmd, bool) {
	if key.Matches(k, s.m.keys.Review.Pager) {
		return s.m.openPager(s.page.paragraphs, nil), true
	}
	return nil, s.page.press(s.m.keys, k)
}

func (s *sheet) keys() (urgent, others []key.Binding) {
	return s.page.keys(s.m.keys), []key.Binding{s.m.keys.Review.Pager}
}
