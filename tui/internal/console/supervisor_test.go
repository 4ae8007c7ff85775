package console

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"

	"agentgate/runner"
	"agentgate/runner/supervisor"
	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/screen"
)

// TestMain lets a client start this program as its supervisor.
func TestMain(m *testing.M) {
	if code, played := supervisor.Play(os.Args[1:]); played {
		os.Exit(code)
	}
	// Syntax colours start one clock for all their time-outs. It has to be running
	// already, or it would start in a bubble and outlive it.
	clock := regexp2.MustCompile("")
	clock.MatchTimeout = time.Hour
	_, _ = clock.MatchString("")
	os.Exit(m.Run())
}

// until handles messages until the screen shows text.
func (g *rig) until(text string) {
	g.t.Helper()
	for timeout := time.After(30 * time.Second); !strings.Contains(g.text(), text); {
		select {
		case msg := <-g.msgs:
			g.handle(msg)
		case <-timeout:
			g.t.Fatalf("%q never came:\n%s", text, g.text())
		}
	}
}

func TestTwoConsolesOnARealSupervisor(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	s := newScribe(t, home, store.Text(project))
	for _, name := range []store.Text{"a.txt", "b.txt", "c.txt"} {
		task := s.task("", piped, "sh")
		s.change(task, name, "text of "+string(name)+"\n")
		s.record(task, store.BySupervisor, store.Ended{State: store.Done})
	}
	s.Close()
	client := runner.NewClient(runner.Home(home))
	t.Cleanup(func() { _ = client.Shutdown(context.Background()) })

	// The consoles' clock moves only when the test says so.
	now := time.Now()
	open := func() *rig {
		g := newRig(t, screen.Shared{Reader: client.Passive(), Client: client, Now: func() time.Time { return now }})
		g.openTabs(0)
		g.start(g.Init())
		g.until("text of a.txt")
		return g
	}
	files := func(want int) {
		t.Helper()
		if got, _ := filepath.Glob(filepath.Join(project, "*")); len(got) != want {
			t.Fatalf("the project holds %q", got)
		}
	}
	one, two := open(), open()

	now = now.Add(guard.Settle)
	one.press("y") // and it is held down
	one.until("text of b.txt")
	for _, gap := range []time.Duration{660, 40, 40, 40, 40, 40, 40, 40, 40, 40} {
		now = now.Add(gap * time.Millisecond)
		one.press("y")
	}
	one.until("as if held down")
	one.decided("approving p1")
	files(1)
	two.until("2 pending")

	if err := client.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	one.until("The supervisor has stopped")
	two.until("The supervisor has stopped")
	if _, err := client.Status(t.Context()); !errors.Is(err, runner.ErrNotRunning) {
		t.Fatalf("a console started the supervisor again: %v", err)
	}
	one.press("enter")
	one.until("connected again")
	two.until("connected again")

	two.press("3")
	two.until("text of a.txt")
	two.press("u")
	now = now.Add(guard.Settle)
	two.press("y")
	two.until("undid p1")
	files(0)
	one.press("3")
	one.until("undone")
}
