package review

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/diffview"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (c *change) ways() []choice {
	m := c.m.keys
	approve := m.Approve
	if c.selection != nil {
		approve = keys.As(approve, "approve selection")
	}
	ways := []choice{{approve, func() tea.Cmd { return c.land(runner.Approval{}) }}}
	if c.inGit() {
		ways = append(ways,
			choice{m.Review.Commit, func() tea.Cmd { return c.land(runner.Approval{Commit: true}) }},
			choice{m.Review.Branch, c.askBranch})
	}
	return ways
}

func (c *change) inGit() bool { return c.m.proposal.Origin != store.Origin{} }

// land approves the selection in the manner that a says.
func (c *change) land(a runner.Approval) tea.Cmd {
	if c.outlook.Moved != "" && !a.Here && a.Branch == "" {
		c.askWhere(a)
		return nil
	}
	a.Selection = c.selection
	what := "The whole change"
	if a.Selection != nil {
		what = "The selection (" + c.selectionSize + ")"
	}
	switch {
	case a.Branch != "":
		return c.m.approve(a, plain(what+" becomes one commit on the new branch "+path(a.Branch)+". Your files and index are not touched."))
	case a.Commit:
		return c.m.approve(a, plain(what+" is applied, and committed as you. Your uncommitted edits stay out of the commit."))
	}
	return c.m.approve(a, nil)
}

// askWhere offers the ways to land a change on a project that has moved.
func (c *change) askWhere(a runner.Approval) {
	r := &c.m.keys.Review
	c.m.ask("Where should "+c.m.proposal.ID.String()+" go?",
		[]paragraph{c.m.warning("The project has moved: " + line(c.outlook.Moved))},
		choice{keys.As(r.Here, "apply here anyway"), func() tea.Cmd { a.Here = true; return c.land(a) }},
		choice{keys.As(r.Branch, "commit on a new branch"), c.askBranch})
}

func (c *change) askBranch() tea.Cmd {
	c.m.askText("New branch for "+c.m.proposal.ID.String(), "go on", "Its name", c.branch, func(name string) tea.Cmd {
		if c.branch = name; name == "" {
			return notice.Say(notice.Warning, "a branch needs a name: nothing was approved")
		}
		return c.land(runner.Approval{Branch: store.Text(name)})
	})
	return nil
}

func (c *change) refused(err error) tea.Cmd {
	if e := runner.AsError(err); e.Code == runner.Moved {
		c.outlook.Moved = e.Message
	}
	return c.recheck()
}

// doubts leaves out the risks of files that the approval would deny.
func (c *change) doubts() []paragraph {
	m := c.m
	var doubts []paragraph
	if c.emptied {
		doubts = append(doubts, m.warning("Nothing is selected, so this approves the whole change."))
	}
	if !m.focused && m.height < glimpse {
		doubts = append(doubts, m.warning("This preview has no room for the change."))
	}
	denied := map[store.Text]bool{}
	for _, f := range c.diff.Files() {
		switch {
		case c.selection != nil && diffview.ShareOf(f) == diffview.Nothing:
			denied[f.Path] = true
		case f.Unreadable():
			doubts = append(doubts, m.warning(safe.Path(string(f.Path))+" could not be shown."))
		}
	}
	for _, risk := range m.proposal.Risks {
		if !denied[risk.Path] {
			doubts = append(doubts, m.warning(words.Risk(risk)))
		}
	}
	return doubts
}

func (c *change) measureSelection() string {
	files, hunks, allHunks := c.diff.Selected()
	ofFiles := fmt.Sprintf("%d of %s", files, words.Count(len(c.diff.Files()), "file"))
	ofHunks := fmt.Sprintf("%d of %s", hunks, words.Count(allHunks, "hunk"))
	switch {
	case hunks == 0:
		return ofFiles
	case len(c.diff.Files()) == 1:
		return ofHunks
	}
	return ofHunks + ", in " + ofFiles
}
