package console

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"agentgate/tui/internal/console/attention"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// A rig runs a root model as Bubble Tea would, one message at a time.
type rig struct {
	*root
	t    testing.TB
	msgs chan tea.Msg
	rows []string
	// calls is what the console wrote to call for attention.
	calls bytes.Buffer
	// work holds the label of all work that the console began.
	work []string
	quit bool
	// settle lets everything happen that can without time passing.
	settle func()
}

func newRig(t testing.TB, s screen.Shared) *rig {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	g := &rig{t: t, msgs: make(chan tea.Msg, 1024), settle: func() {}}
	s.Ctx, s.Theme, s.Keys = ctx, theme.New(termenv.TrueColor, true), keys.Default()
	if s.Now == nil {
		s.Now = func() time.Time { return time.Now().UTC() }
	}
	starter := s.Client
	s.Client = starter.Passive()
	g.root = newRoot(s, &attention.Caller{Terminal: &g.calls, Ways: attention.Ways{Bell: true, Title: true}}, starter)
	g.size = screen.Rect{Width: 120, Height: 30}
	return g
}

// inBubble makes the rig settle after every step. It needs a synctest bubble.
func (g *rig) inBubble() {
	g.settle = func() {
		for synctest.Wait(); len(g.msgs) > 0; synctest.Wait() {
			g.handle(<-g.msgs)
		}
	}
}

func (g *rig) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		if msg := cmd(); msg != nil {
			select {
			case g.msgs <- msg:
			case <-g.s.Ctx.Done():
			}
		}
	}()
}

func (g *rig) handle(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			g.start(cmd)
		}
		return
	case tea.QuitMsg:
		g.quit = true
		return
	case notice.Work:
		g.work = append(g.work, msg.Label)
	}
	g.start(g.Update(msg))
	g.rows = g.Frame().Rows
}

func (g *rig) send(msg tea.Msg) {
	g.handle(msg)
	g.settle()
}

// pass lets time go by in a bubble.
func (g *rig) pass(d time.Duration) {
	const step = 50 * time.Millisecond
	for ; d > 0; d -= step {
		time.Sleep(min(d, step))
		g.settle()
	}
}

// press sends named keys, and any other text as one message.
func (g *rig) press(names ...string) {
	named := map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace, "ctrl+]": tea.KeyCtrlCloseBracket}
	for _, name := range names {
		k := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
		if t, ok := named[name]; ok {
			if k = (tea.KeyMsg{Type: t}); t == tea.KeySpace {
				k.Runes = []rune{' '}
			}
		}
		g.send(k)
	}
}

// typeRaw offers bytes as the terminal does, and sends the rest as keys.
func (g *rig) typeRaw(input string) {
	taken, cmd := g.Take([]byte(input))
	g.start(cmd)
	if g.send(nil); taken < len(input) {
		g.press(input[taken:])
	}
}

func (g *rig) resize(width, height int) { g.send(tea.WindowSizeMsg{Width: width, Height: height}) }

func (g *rig) text() string { return ansi.Strip(strings.Join(g.rows, "\n")) }

func (g *rig) sees(texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		if !strings.Contains(g.text(), text) {
			g.t.Fatalf("%q is not on screen:\n%s", text, g.text())
		}
	}
}

func (g *rig) footerHas(texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		if footer := ansi.Strip(g.rows[len(g.rows)-1]); !strings.Contains(footer, text) {
			g.t.Fatalf("%q is not in the footer %q", text, footer)
		}
	}
}

func (g *rig) lacks(text string) {
	g.t.Helper()
	if strings.Contains(g.text(), text) {
		g.t.Fatalf("%q is on screen:\n%s", text, g.text())
	}
}

// decided checks which decisions the console set out to make.
func (g *rig) decided(want ...string) {
	g.t.Helper()
	got := slices.DeleteFunc(slices.Clone(g.work), func(label string) bool {
		verb, _, _ := strings.Cut(label, " ")
		return !slices.Contains([]string{"approving", "denying", "undoing", "stopping", "removing", "revoking"}, verb)
	})
	if !slices.Equal(got, want) {
		g.t.Fatalf("the console began %q, want %q:\n%s", got, want, g.text())
	}
}
