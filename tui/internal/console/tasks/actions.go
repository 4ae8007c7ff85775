package tasks

import (
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/words"
)

// An action is something to do to a task. One table serves the keys and the footer.
type action struct {
	binding  key.Binding
	possible bool
	do       func(store.Task) tea.Cmd
}

func (m *Model) actions(t store.Task) []action {
	k, live := m.s.Keys.Tasks, t.State.Live()
	pause := k.Pause
	if t.Paused {
		pause = keys.As(pause, "go on")
	}
	return []action{
		{keys.As(m.s.Keys.Open, "review"), len(t.Pending) > 0, m.review},
		{k.Attach, live, func(t store.Task) tea.Cmd { return m.s.Go(screen.Attach{Task: t.ID}) }},
		{k.Propose, live, m.s.Propose},
		{pause, live, m.pause},
		{k.Stop, live, m.stop},
		{k.Start, true, m.start},
		{k.Tighten, live, func(t store.Task) tea.Cmd { return m.s.Go(screen.Tighten{Task: t.ID}) }},
		{k.Resume, !live, m.resume},
		{k.Remove, !live, m.remove},
		{k.Replay, true, func(t store.Task) tea.Cmd { return m.s.Go(screen.Replay{Task: t.ID}) }},
	}
}

func (m *Model) act(k tea.KeyMsg, t store.Task) tea.Cmd {
	if key.Matches(k, m.s.Keys.Open) && len(t.Pending) == 0 {
		m.focus = outputPane
		return nil
	}
	for _, a := range m.actions(t) {
		switch {
		case !key.Matches(k, a.binding):
		case a.possible:
			return a.do(t)
		default:
			return notice.Say(notice.Warning, fmt.Sprintf("cannot %s: %s is %s", a.binding.Help().Desc, t.Label(), t.State))
		}
	}
	return nil
}

func (m *Model) review(t store.Task) tea.Cmd {
	if len(t.WaitsFor) > 0 {
		return m.s.Go(screen.Review{Proposal: t.WaitsFor[0]})
	}
	return m.s.Go(screen.Review{Proposal: t.Pending[0]})
}

// start offers the folder of the selected task, if there is one.
func (m *Model) start(beside store.Task) tea.Cmd {
	return m.s.Go(screen.Start{Terminal: m.layout.Detail.Padded(), Dir: beside.Dir})
}

func (m *Model) pause(t store.Task) tea.Cmd {
	if t.Paused {
		return m.s.Order("letting "+t.Label()+" go on", func(ctx context.Context) (string, error) {
			return t.Label() + " goes on" + words.MoreTokens(t), m.s.Client.GoOn(ctx, t.ID)
		})
	}
	return m.s.Order("pausing "+t.Label(), func(ctx context.Context) (string, error) {
		return "paused " + t.Label(), m.s.Client.Pause(ctx, t.ID)
	})
}

func (m *Model) ask(verb string, t store.Task, text string, yes tea.Cmd) tea.Cmd {
	title := fmt.Sprintf("%c%s %s?", verb[0]-'a'+'A', verb[1:], t.Label())
	m.question = &screen.Question{Shared: m.s, Title: title, Verb: verb, Text: text, Yes: yes}
	return nil
}

func (m *Model) stop(t store.Task) tea.Cmd {
	told := "Its command is ended. What it has staged is proposed, and it can be resumed."
	if slices.ContainsFunc(m.s.Board.Tasks(), func(other *store.Task) bool { return other.Parent == t.ID && other.State.Live() }) {
		told += " Its children are stopped too."
	}
	return m.ask("stop", t, told,
		m.s.Order("stopping "+t.Label(), func(ctx context.Context) (string, error) {
			_, err := m.s.Client.Stop(ctx, t.ID)
			return "stopped " + t.Label(), err
		}))
}

func (m *Model) resume(t store.Task) tea.Cmd {
	spec := runner.Spec{Resume: t.ID, Dir: t.Dir, Env: m.s.Env, Terminal: t.Terminal}
	text := "Its command runs again from the start, on its stage."
	if t.Agent != "" {
		text = "Its agent goes on with its conversation, on its stage."
	}
	return m.ask("resume", t, text,
		m.s.Order("resuming "+t.Label(), func(ctx context.Context) (string, error) {
			_, notices, err := screen.Launch(ctx, m.s.Client, spec, nil)
			return screen.Dotted(append([]string{"resumed " + t.Label()}, notices...)...), err
		}))
}

func (m *Model) remove(t store.Task) tea.Cmd {
	text := "Its stage is deleted. The journal keeps its story."
	if n := len(t.Pending); n > 0 {
		text = "Its stage is deleted, and " + words.Count(n, "pending proposal") + " cancelled."
	}
	return m.ask("remove", t, text, m.s.Order("removing "+t.Label(), func(ctx context.Context) (string, error) {
		return "removed " + t.Label(), m.s.Client.Remove(ctx, t.ID)
	}))
}
