package review

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview"
	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

const (
	// splitOffered is the width from which the sides can stand beside each other,
	// and splitUsual the one from which they do unless the operator says not.
	splitOffered = 140
	splitUsual   = 160
	// stackedHeight is the least in which the files fit above the diff.
	stackedHeight = 28
	// previewTree is the width from which a preview has room for the files.
	previewTree = 120
	// glimpse is the least height in which a preview shows a line of the diff.
	glimpse = 8
)

// A change is the body of a proposal to write files: a tree of them, beside
// their diff or a summary.
type change struct {
	m       *Model
	totals  string
	diff    *diffview.Model
	tree    *tree
	outlook outlook

	summary page
	// summaryStale is set when the summary has to be written again to be shown.
	summaryStale bool

	// selection is the diff's, and selectionSize says how much that is. They are
	// kept, since working them out visits every file.
	selection     store.Selection
	selectionSize string
	// emptied is set when the operator took the last part out of the selection.
	emptied bool
	branch  string

	onTree, onSummary    bool
	treeHidden, cutLines bool
	// split is nil until the operator chooses.
	split *bool

	width, height int
	// treePane is zero when the tree is not shown, and mainPane when it is alone.
	treePane, mainPane theme.Pane
}

func newChange(m *Model) *change {
	p := m.proposal
	c := &change{m: m, totals: words.Totals(p.Change), onSummary: len(p.Files) == 0}
	c.diff = diffview.New(m.ctx, m.reader, m.theme, p.Files, p.Risks)
	c.tree = &tree{files: c.diff.Files(), omitted: p.Omitted}
	c.revise(store.Pending)
	return c
}

func (c *change) size() string              { return c.totals }
func (c *change) ready() bool               { return c.diff.Ready() }
func (c *change) comments() []store.Comment { return c.diff.Comments() }

func (c *change) revise(was store.ProposalState) {
	c.summaryStale = true
	switch p := c.m.proposal; {
	case p.State == store.Pending:
		c.diff.Reopen()
	case p.Decision != nil && p.State != was:
		c.diff.Decided(*p.Decision)
		c.selection, c.selectionSize = c.diff.Selection(), c.measureSelection()
	}
}

func (c *change) update(msg tea.Msg) tea.Cmd {
	cmd := c.diff.Update(msg)
	if c.m.focused || c.onSummary {
		return tea.Batch(cmd, c.m.readOutputs(c.checkOutputs(), func() { c.summaryStale = true }))
	}
	return cmd
}

func (c *change) isSplit() bool {
	if c.split != nil {
		return *c.split && c.width >= splitOffered
	}
	return c.width >= splitUsual
}

func (c *change) resize(width, height int) {
	c.width, c.height = width, height
	tree, main := theme.Pane{}, theme.Pane{Width: width, Height: height}
	switch focused := c.m.focused; {
	case c.treeHidden || !focused && width < previewTree:
	case width > theme.StackWidth:
		tree.Width, tree.Height = min(max(width/4, 28), 36), height
		main.Width -= tree.Width
	case c.m.height >= stackedHeight && height >= 4*smallestBody && (c.onTree || len(c.tree.files) > 1):
		tree.Width, tree.Height = width, min(c.tree.rows()+2, c.m.height/4, height/2)
		main.Height -= tree.Height
	case c.onTree:
		tree = main
	}
	c.diff.SetLook(diffview.Look{Width: main.Width - 2, Height: main.Height - 2, Split: c.isSplit(), Cut: c.cutLines})
	if c.onSummary {
		if c.summary.resize(main.Width, main.Height); c.summaryStale {
			c.summary.set(c.summarise())
			c.summaryStale = false
		}
	}
	if tree.Height == height && tree.Width == width {
		main = theme.Pane{}
	}
	c.treePane, c.mainPane = tree, main
}

func (c *change) view() []string {
	m, t := c.m, c.m.theme
	active := m.focused && m.prompt == nil
	where := c.diff.Where()

	var main []string
	switch {
	case c.mainPane.Width == 0:
	case c.onSummary:
		main = c.summary.frame(t, "Summary", active && !c.onTree)
	default:
		if m.focused && m.decidable() {
			c.diff.Witness()
		}
		pane := c.mainPane
		pane.Title, pane.Note, pane.Focused = "Diff", c.bearings(where), active && !c.onTree
		if where.Within != nil {
			pane.Title = prose.Tail(path(where.Within.Path), pane.Width-6)
		}
		main = t.Frame(pane, c.diff.View(m.focused && !c.onTree))
	}
	if c.treePane.Width == 0 {
		return main
	}

	if !c.onTree {
		c.tree.follow(where.File, c.onSummary)
	}
	pane := c.treePane
	pane.Title, pane.Focused = "Files", active && c.onTree
	lines := c.tree.view(t, pane.Width-2, pane.Height-2, c.diff.Selecting(), m.focused)
	pane.Note = c.tree.note(pane.Height-2, m.focused && m.decidable())
	if pane.Width == c.width {
		return append(t.Frame(pane, lines), main...)
	}
	return theme.Beside(t.Frame(pane, lines), main)
}

// bearings says where the cursor is, and where more lies.
func (c *change) bearings(w diffview.Where) string {
	var more, search, file, hunk string
	switch {
	case !c.diff.Ready():
		more = "reading…"
	case w.Below && w.Right:
		more = "↓ → more"
	case w.Below:
		more = "↓ more"
	case w.Right:
		more = "→ more"
	default:
		more = "end"
	}
	files := c.diff.Files()
	if len(files) > 1 {
		file = fmt.Sprintf("file %d/%d", w.File+1, len(files))
	}
	if c.mainPane.Width >= labelsBeside {
		if w.Hunk > 0 {
			hunk = fmt.Sprintf("hunk %d/%d", w.Hunk, len(files[w.File].Hunks))
		}
		if query := c.diff.Query(); query != "" {
			search = "/" + theme.Cut(screen.Line(store.Text(query)), 12)
		}
	}
	return screen.Dotted(search, file, hunk, more)
}
