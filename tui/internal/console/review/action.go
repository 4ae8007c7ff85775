package review

import (
	"slices"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/words"
)

// An action is the body of a command that runs in a sandbox of its own. What it
// does may lie in the staged files that it reads, so those are part of the page.
type action struct {
	command
	// last is the paragraph that ends the staged files, and read is set once its
	// end has been drawn.
	last int
	read bool
}

func newAction(m *Model) *action {
	page, t := describeCommand(m, m.proposal.Command.Args), m.theme
	a := &action{read: len(m.proposal.Command.Action.Staged) == 0}
	a.last = slices.IndexFunc(page, func(p paragraph) bool { return p.label == words.StagedLabel })
	for i := a.last; i == a.last || page[i].label == ""; i++ {
		switch p := &page[i]; {
		case strings.HasPrefix(p.text, "│+"):
			p.style = &t.Good
		case strings.HasPrefix(p.text, "│-"):
			p.style = &t.Bad
		case !strings.HasPrefix(p.text, "│"):
			p.style = &t.Strong
		}
		if rest, ok := strings.CutPrefix(page[i].text, "│"); ok {
			page[i].mark, page[i].text = "│", rest
		}
		a.last = i
	}
	a.command = command{newSheet(m, "Action: runs in a sandbox of its own", page)}
	return a
}

func (a *action) view() []string {
	a.read = a.read || a.showsLast()
	return a.command.view()
}

func (a *action) showsLast() bool {
	p := &a.page
	below := p.top + p.rows()
	return p.rows() > 0 && len(p.lines) > 0 && (below >= len(p.lines) || p.lines[below].paragraph > a.last)
}

func (a *action) doubts() []paragraph {
	if a.read {
		return a.command.doubts()
	}
	return append(a.command.doubts(), a.m.warning("The end of the staged files has not been on screen."))
}

func (a *action) status() []paragraph {
	if a.read || a.showsLast() || a.m.proposal.State != store.Pending {
		return a.command.status()
	}
	return append(a.command.status(), hinted(a.m.warning("The staged files that it will see go on below"), keys.As(a.m.keys.PageDown, "read on")))
}
