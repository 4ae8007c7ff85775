package inbox

import (
	"fmt"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

func lines(room screen.Rect) int {
	if room.Width < 64 && room.Height >= 12 {
		return 3
	}
	return 2
}

// row draws what every kind of request has, so a new kind needs nothing here.
func (m *Model) row(p *store.Proposal, width, lines int) []string {
	t, task := m.s.Theme, m.s.Board.Task(p.Task)
	mark, flags := t.Dim.Render("○"), []string{}
	switch {
	case p.State != store.Pending:
		sign, state, style := m.s.ProposalState(p)
		mark, flags = style.Render(sign), append(flags, style.Bold(true).Render(state))
	case p.Blocking:
		mark, flags = t.Warn.Render("●"), append(flags, t.Warn.Bold(true).Render("blocking"))
	}
	if len(p.Risks) > 0 {
		flags = append(flags, t.Bad.Render("! "+words.Count(len(p.Risks), "risk")))
	}

	what := fmt.Sprintf("%s %s %s", mark, t.Strong.Render(p.ID.String()), screen.Line(p.Title))
	age, flagged := t.Dim.Render(m.s.Age(p.Created)), strings.Join(flags, " ")
	who := "  " + t.Accent.Render(task.Label()) + t.Dim.Render(" "+screen.Project(task))
	why := screen.Dotted(screen.Line(store.Text(p.Kind)), screen.Line(p.Rule))
	switch lines {
	case 1:
		return []string{theme.Spread(what, strings.TrimSpace(flagged+" "+age), width)}
	case 2:
		return []string{theme.Spread(what, age, width), theme.Spread(who+t.Dim.Render(" · "+why), flagged, width)}
	}
	return []string{theme.Spread(what, age, width), theme.Spread(who, flagged, width), theme.Cut(t.Dim.Render("  "+why), width)}
}

func (m *Model) empty() []string {
	k := m.s.Keys
	advice := fmt.Sprintf("Start a task with `agentgate run -- COMMAND`, or press %s and then %s. What it asks for appears here.",
		keys.Name(k.ToTasks), keys.Name(k.Tasks.Start))
	if live := m.s.Board.Live; live > 0 {
		advice = fmt.Sprintf("%s at work. Requests appear here as they come; press %s to watch meanwhile.",
			words.Count(live, "task"), keys.Name(k.ToTasks))
	}
	return m.s.Empty(m.layout.Whole, "Inbox", "Nothing waits for you", advice)
}
