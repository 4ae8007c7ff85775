package console

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/screen"
)

// crowded returns a console of 200×50 whose first proposal adds so many lines.
func crowded(t testing.TB, proposals, lines int) *rig {
	s := newScribe(t, t.TempDir(), "/home/ada/shop")
	t.Cleanup(func() { s.Close() })
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "var name%d = strings.Repeat(\"x\", %d) // a remark\n", i, i)
	}
	update := runner.Update{Tasks: []store.Task{{ID: 1, State: store.Running}}}
	request := s.newFile("big.go", text.String())
	small := s.newFile("small.go", "package small\n")
	for i := range store.ProposalID(proposals) {
		update.Proposals = append(update.Proposals, store.Proposal{ID: i + 1, Task: 1, State: store.Pending, Created: time.Now(), Request: request})
		request = small
	}
	g := newRig(t, screen.Shared{Reader: s, Client: runner.NewClient(os.DevNull)})
	g.openTabs(0)
	g.resize(200, 50)
	g.send(board.Heard{Update: update, Whole: true})
	g.until("name0 ")
	return g
}

// timeKeys measures from each key to its frame.
func timeKeys(b *testing.B, g *rig, name func(i int) string) {
	var took []time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		g.press(name(i))
		took = append(took, time.Since(began))
		b.StopTimer()
		for len(g.msgs) > 0 {
			g.handle(<-g.msgs)
		}
		b.StartTimer()
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)*99/100].Microseconds())/1000, "p99-ms")
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapInuse>>20), "heap-MiB")
	runtime.KeepAlive(g)
}

func BenchmarkKeyToFrameInReview(b *testing.B) {
	for _, size := range [][2]int{{10, 100}, {1000, 100_000}} {
		b.Run(fmt.Sprintf("proposals=%d/lines=%d", size[0], size[1]), func(b *testing.B) {
			g := crowded(b, size[0], size[1])
			g.press("enter")
			timeKeys(b, g, func(i int) string { return []string{"j", "k"}[i/90%2] })
		})
	}
}

func BenchmarkKeyToFrameInInbox(b *testing.B) {
	for _, proposals := range []int{10, 1000} {
		b.Run(fmt.Sprintf("proposals=%d", proposals), func(b *testing.B) {
			g := crowded(b, proposals, 100)
			g.press("j")
			timeKeys(b, g, func(i int) string { return []string{"j", "k"}[i/8%2] })
		})
	}
}

func TestAFrameCostsNoMoreWithMoreProposals(t *testing.T) {
	cost := func(proposals int) float64 {
		g := crowded(t, proposals, 1)
		return testing.AllocsPerRun(3, func() {
			g.Update(tea.KeyMsg{Type: tea.KeyUp})
			g.Frame()
		})
	}
	if few, many := cost(20), cost(2000); many > few*1.5 {
		t.Errorf("a frame allocates %v times with 20 proposals, and %v with 2,000", few, many)
	}
}
