package review

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/theme"
)

func (c *change) press(k tea.KeyMsg) (tea.Cmd, bool) {
	cmd, used := c.pressInPane(k)
	if !used {
		cmd, used = c.pressToLook(k)
	}
	if !used && c.m.decidable() {
		cmd, used = c.pressToAct(k)
	}
	return tea.Batch(cmd, c.recheckIfOld()), used
}

// pressInPane takes the keys that mean one thing in one pane and another in another.
func (c *change) pressInPane(k tea.KeyMsg) (tea.Cmd, bool) {
	m, d := c.m.keys, c.diff
	switch {
	case c.onTree && c.m.focused:
		return c.pressInTree(k)
	case c.onSummary:
		return nil, c.summary.press(m, k)
	case key.Matches(k, m.Down):
		d.Move(1)
	case key.Matches(k, m.Up):
		d.Move(-1)
	case key.Matches(k, m.PageDown):
		d.Page(1)
	case key.Matches(k, m.PageUp):
		d.Page(-1)
	case key.Matches(k, m.Top):
		d.Show(0)
	case key.Matches(k, m.Bottom):
		d.End()
	case key.Matches(k, m.Review.Left):
		d.Pan(-1)
	case key.Matches(k, m.Review.Right):
		d.Pan(1)
	case key.Matches(k, m.Open):
		d.Widen(1)
	case key.Matches(k, m.Review.Select) && c.m.decidable():
		d.Toggle()
		return c.selected(true), true
	default:
		return nil, false
	}
	return nil, true
}

func (c *change) pressInTree(k tea.KeyMsg) (tea.Cmd, bool) {
	m, t := c.m.keys, c.tree
	n := t.current()
	switch step := m.Step(k, max(1, c.treePane.Height-3), t.rows()); {
	case step != 0:
		t.move(step)
	case key.Matches(k, m.Review.Left):
		t.fold(true)
	case key.Matches(k, m.Review.Right):
		t.fold(false)
	case key.Matches(k, m.Open) && n.kind == folderNode:
		t.fold(!n.closed)
	case key.Matches(k, m.Open):
		c.onTree = false
		return nil, true
	case key.Matches(k, m.Review.Select) && c.m.decidable() && n.kind == omissionNode:
		return c.chooseOmission(n), true
	case key.Matches(k, m.Review.Select) && c.m.decidable():
		c.diff.ToggleFiles(t.files[n.from:n.to]...)
		return c.selected(true), true
	default:
		return nil, false
	}
	if n = t.current(); n.from < n.to {
		c.diff.Show(n.from)
	}
	c.onSummary = n.from == n.to
	return nil, true
}

// pressToLook takes the keys that work on any change, decided or not.
func (c *change) pressToLook(k tea.KeyMsg) (cmd tea.Cmd, used bool) {
	m, r, d := c.m.keys, &c.m.keys.Review, c.diff
	switch {
	case key.Matches(k, m.Pane):
		c.onTree, c.treeHidden = !c.onTree, false
		c.tree.follow(d.Where().File, c.onSummary)
		return nil, true
	case key.Matches(k, r.Tree):
		c.treeHidden = c.treePane.Width > 0
		c.onTree = !c.treeHidden && c.width <= theme.StackWidth
		c.tree.follow(d.Where().File, c.onSummary)
		return nil, true
	case key.Matches(k, r.Pager):
		return c.m.openPager(c.summarise(), d.Plain()), true
	case len(d.Files()) == 0:
		return nil, false
	case key.Matches(k, r.Since) && c.m.focused:
		return c.m.showSince(), true
	case key.Matches(k, r.Summary), key.Matches(k, m.Back) && c.onSummary:
		c.onSummary, c.onTree = !c.onSummary, false
		return nil, true
	case key.Matches(k, m.Back) && c.mainPane.Width == 0:
		c.onTree = false
	case key.Matches(k, m.Back) && d.Query() != "":
		cmd = d.Search("")
	case key.Matches(k, r.NextHunk):
		d.NextHunk()
	case key.Matches(k, r.PreviousHunk):
		d.PreviousHunk()
	case key.Matches(k, r.NextFile):
		d.NextFile()
	case key.Matches(k, r.PreviousFile):
		d.PreviousFile()
	case key.Matches(k, r.Viewed) && c.m.decidable():
		d.ToggleViewed()
	case key.Matches(k, r.More):
		d.Widen(1)
	case key.Matches(k, r.Less):
		d.Widen(-1)
	case key.Matches(k, r.Wrap):
		c.cutLines = !c.cutLines
	case key.Matches(k, r.Split) && c.width < splitOffered:
		return notice.Say(notice.Plain, fmt.Sprintf("side by side needs %d columns", splitOffered)), true
	case key.Matches(k, r.Split):
		c.split = new(!c.isSplit())
	case key.Matches(k, m.Search):
		c.onTree = false
		c.m.askText("Search", "search", "A path, or text in the diff", "", d.Search)
	case key.Matches(k, r.NextMatch):
		c.onTree, cmd = false, d.NextMatch(1)
	case key.Matches(k, r.PreviousMatch):
		c.onTree, cmd = false, d.NextMatch(-1)
	case key.Matches(k, r.Editor):
		cmd = c.edit()
	default:
		return nil, false
	}
	c.onSummary = false
	if c.onTree {
		c.tree.follow(d.Where().File, false)
	}
	return cmd, true
}

// pressToAct takes the keys that work only while the change can be decided.
func (c *change) pressToAct(k tea.KeyMsg) (cmd tea.Cmd, used bool) {
	switch r := &c.m.keys.Review; {
	case key.Matches(k, r.SelectAll):
		c.diff.ToggleFiles(c.diff.Files()...)
		cmd = c.selected(false)
	case key.Matches(k, r.Comment):
		c.askComment()
	case key.Matches(k, r.Check):
		cmd = c.runChecks()
	case key.Matches(k, r.Refresh):
		cmd = c.refresh()
	case key.Matches(k, r.Take):
		cmd = c.take()
	case key.Matches(k, r.Denied):
		cmd = c.takeDenied()
	default:
		return nil, false
	}
	return cmd, true
}

// selected follows a change in the selection, which may have been to one part.
func (c *change) selected(onePart bool) tea.Cmd {
	c.selection, c.selectionSize = c.diff.Selection(), c.measureSelection()
	c.emptied = onePart && !c.diff.Selecting()
	return c.recheck()
}

func (c *change) edit() tea.Cmd {
	w := c.diff.Where()
	f := c.diff.Files()[w.File]
	if w.Old || !f.After.Exists() {
		return c.m.openEditor(f.Path, f.Before, w.Line)
	}
	if w.Line == 0 && len(f.Hunks) > 0 {
		w.Line = f.Hunks[max(0, w.Hunk-1)][0].New + 1
	}
	return c.m.openEditor(f.Path, f.After, w.Line)
}

// askComment asks for a comment on the cursor's line or, off a line, for one on
// the whole change.
func (c *change) askComment() {
	m := c.m
	comment, onLine := c.diff.CommentHere()
	if !onLine || c.onTree || c.onSummary {
		m.askText("Comment on the whole change", "keep", "It goes to the task with your decision.", string(m.reason), func(text string) tea.Cmd {
			m.reason, c.summaryStale = store.Text(text), true
			return nil
		})
		return
	}
	const lead = "Comment on "
	title := lead + prose.Tail(commentPlace(comment), c.width-len(lead)-6)
	m.askText(title, "keep", "It goes to the task with your decision.", string(comment.Text), func(text string) tea.Cmd {
		if comment.Text = store.Text(text); m.decidable() {
			c.diff.SetComment(comment)
			c.summaryStale = true
		}
		return nil
	})
}

func commentPlace(c store.Comment) string {
	place := fmt.Sprintf("%s:%d", path(c.Path), c.Line)
	if c.Old {
		place += " (old)"
	}
	return place
}

func (c *change) keys() (urgent, others []key.Binding) {
	m, r := c.m.keys, &c.m.keys.Review
	add := func(to *[]key.Binding, when bool, bindings ...key.Binding) {
		if when {
			*to = append(*to, bindings...)
		}
	}
	deciding, files := c.m.decidable(), len(c.diff.Files()) > 0
	inDiff := files && !c.onSummary
	add(&urgent, deciding && c.outlook.diverged(), r.Refresh)
	add(&urgent, deciding && len(c.toTake()) > 0, r.Take)
	add(&urgent, files && c.m.reviewedBefore, r.Since)
	add(&urgent, deciding && (inDiff || c.onTree), r.Select)
	add(&urgent, c.diff.Query() != "", r.NextMatch)
	add(&urgent, inDiff && c.cutLines && !c.onTree, keys.Both(r.Left, r.Right, "scroll"))
	add(&urgent, inDiff, keys.Both(r.NextHunk, r.PreviousHunk, "hunk"))
	add(&urgent, c.onSummary && !c.onTree, c.summary.keys(m)...)
	add(&urgent, c.onTree, keys.As(m.Pane, "diff"))
	add(&urgent, !c.onTree, keys.As(m.Pane, "files"))
	add(&urgent, deciding, r.Comment)
	add(&urgent, inDiff, r.Summary)
	add(&urgent, inDiff && c.width >= splitOffered && !c.isSplit(), r.Split)
	add(&urgent, inDiff && c.isSplit(), keys.As(r.Split, "unified"))
	add(&others, deciding && len(c.outlook.Checks) > 0, r.Check)
	add(&others, files, m.Search, r.More)
	add(&others, files && deciding, r.Viewed)
	add(&others, true, r.Pager)
	add(&others, inDiff, r.Editor)
	return urgent, others
}
