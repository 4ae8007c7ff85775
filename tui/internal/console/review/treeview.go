package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview"
	"agentgate/tui/internal/console/diffview/prose"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

// deepest is the depth past which a row is indented no further.
const deepest = 5

// A rowState is all that can change in a row. Styling a row costs far more than
// finding that it is as it was.
type rowState struct {
	width                                     int
	share                                     diffview.Share
	selecting, viewed, closed, chosen, cursor bool
}

// view draws the rows around the cursor. Marks of selection take their column
// only while there is one.
func (t *tree) view(th *theme.Theme, width, height int, selecting, cursor bool) []string {
	t.top = max(0, min(max(t.top, t.cursor-height+1), t.cursor, t.rows()-height))
	var lines []string
	for i := t.top; i < min(t.top+height, t.rows()); i++ {
		n := t.shown[i]
		files := t.files[n.from:n.to]
		viewed := !slices.ContainsFunc(files, func(f *diffview.File) bool { return !f.Viewed })
		if state := (rowState{width, diffview.ShareOf(files...), selecting, viewed, n.closed, n.chosen, cursor && i == t.cursor}); state != n.drawn {
			n.row, n.drawn = th.Row(t.draw(th, n, state), width, state.cursor), state
		}
		lines = append(lines, n.row)
	}
	return lines
}

func (t *tree) draw(th *theme.Theme, n *node, state rowState) string {
	width := state.width - 1
	lead, style, right := strings.Repeat(" ", 2*min(n.depth, deepest)), th.Plain, ""
	files := t.files[n.from:n.to]
	if share := state.share; state.selecting && share == diffview.Nothing && len(files) > 0 {
		lead = th.Dim.Render(share.Mark()) + " " + lead
	} else if share != diffview.Nothing {
		lead = th.Accent.Render(share.Mark()) + " " + lead
	}

	switch n.kind {
	case summaryNode:
		return th.Dim.Render("≡ ") + n.name
	case headingNode:
		return th.Dim.Render(n.name+" ") + th.Border.Render(strings.Repeat("─", max(0, width-len(n.name)-2)))
	case folderNode:
		if style = th.Accent; n.closed {
			lead, right = lead+th.Dim.Render("▸ "), tally(th, files, state.viewed)
		} else {
			lead += th.Dim.Render("▾ ")
		}
	case fileNode:
		letter, letterStyle := statusLetter(th, files[0].Status)
		if lead, right = lead+letterStyle.Render(letter)+" ", tally(th, files, state.viewed); len(files[0].Risks) > 0 {
			lead, style = lead+th.Warn.Bold(true).Render("! "), th.Warn
		}
	case omissionNode:
		o := t.omitted[n.omission]
		lead, style, right = th.Dim.Render("· "), th.Dim, th.Dim.Render(line(store.Text(o.Why))+" ")
		if n.chosen {
			lead, style = th.Accent.Render(diffview.All.Mark()+" "), th.Plain
		} else if isIgnored(o) {
			lead = th.Dim.Render(diffview.Nothing.Mark() + " ")
		}
	}
	name := prose.Tail(safe.Path(n.name), width-theme.Width(lead)-theme.Width(right)-1)
	return theme.Spread(lead+prose.Render(th, style, name), right, width)
}

func statusLetter(th *theme.Theme, status store.Status) (string, lipgloss.Style) {
	switch status {
	case store.Added:
		return "A", th.Good
	case store.Deleted:
		return "D", th.Bad
	case store.Renamed:
		return "R", th.Accent
	}
	return "M", th.Dim
}

// tally gives the lines that files add and remove, and a tick if all are viewed.
func tally(th *theme.Theme, files []*diffview.File, viewed bool) string {
	added, removed, tick := 0, 0, " "
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
	}
	if viewed {
		tick = th.Good.Render("✓")
	}
	var counts string
	if added > 0 {
		counts += th.Good.Render("+"+short(added)) + " "
	}
	if removed > 0 {
		counts += th.Bad.Render("-"+short(removed)) + " "
	}
	return counts + tick + " "
}

func short(lines int) string {
	if lines >= 10_000 {
		return fmt.Sprintf("%dk", lines/1000)
	}
	return fmt.Sprint(lines)
}

// note says how many files are viewed, and whether rows lie below.
func (t *tree) note(height int, progress bool) string {
	var viewed, more string
	if progress && len(t.files) > 0 {
		n := 0
		for _, f := range t.files {
			if f.Viewed {
				n++
			}
		}
		viewed = fmt.Sprintf("%d/%d viewed", n, len(t.files))
	}
	if t.top+height < t.rows() {
		more = "↓"
	}
	return screen.Dotted(viewed, more)
}
