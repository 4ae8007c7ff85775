package console

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

var update = flag.Bool("update", false, "rewrite the golden frames and the manual's table of keys")

func compare(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got {
		t.Errorf("%s differs (%v); if that is meant, run this test with -update. Got:\n%s", path, err, got)
	}
}

// fits checks that the frame fills the terminal exactly, with text and styles only.
func (g *rig) fits() {
	g.t.Helper()
	if len(g.rows) != g.size.Height {
		g.t.Fatalf("%d rows at %v:\n%s", len(g.rows), g.size, g.text())
	}
	for _, row := range g.rows {
		for i, part := range strings.Split(row, "\x1b[") {
			text, styled := strings.CutPrefix(strings.TrimLeft(part, "0123456789;"), "m")
			if i > 0 && !styled || safe.Line(text) != text {
				g.t.Fatalf("at %v a row holds more than text and styles: %q", g.size, row)
			}
		}
		if theme.Width(row) != g.size.Width {
			g.t.Fatalf("at %v a row is %d wide: %q", g.size, theme.Width(row), row)
		}
	}
}

func TestGoldenFrames(t *testing.T) {
	// The journal salts its hashes.
	hashes := regexp.MustCompile(`(hash|head) [0-9a-f]{12}`)
	trailing := regexp.MustCompile(`(?m) +$`)
	for name, keys := range map[string]string{
		"empty-inbox": "", "empty-tasks": "2", "empty-history": "3",
		"inbox": "", "inbox-search": "/ push", "inbox-no-match": "/ zzz enter", "inbox-deny": "n why", "review": "enter",
		"tasks": "2", "tasks-about": "2 G tab tab", "tasks-output": "2 G tab", "tasks-stop": "2 x", "start": "2 s make",
		"attached": "2 a", "attached-menu": "2 a ctrl+]",
		"history": "3", "history-undo": "3 u", "replay": "3 R", "replay-terminal": "3 R g j",
		"help": "?", "disconnected": "", "tighten": "2 T", "tasks-alert": "2", "grants": "4", "empty-grants": "4",
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				if !strings.HasPrefix(name, "empty") {
					w.busy()
				}
				switch w.press(strings.Fields(keys)...); name {
				case "disconnected":
					w.send(board.Lost{Err: io.EOF})
				case "tasks-alert":
					w.scribe.record(3, store.BySupervisor, loop)
				case "grants":
					w.listGrants(
						runner.Grant{ID: 7, Project: w.scribe.project, Grant: store.Grant{Scope: store.ScopeProject, Rules: []store.Text{"make *", "go test *"}}},
						runner.Grant{ID: 9, Task: 3, Grant: store.Grant{Scope: store.ScopeTask, Rules: []store.Text{"curl *"}, Expires: time.Now().Add(90 * time.Minute)}})
				case "empty-grants":
					w.listGrants()
				}
				var frames strings.Builder
				for _, size := range [][2]int{{40, 10}, {80, 24}, {120, 30}, {200, 50}} {
					w.resize(size[0], size[1])
					w.pass(100 * time.Millisecond)
					w.fits()
					fmt.Fprintf(&frames, "== %d×%d\n%s\n", size[0], size[1], w.text())
				}
				got := trailing.ReplaceAllString(hashes.ReplaceAllString(frames.String(), "$1 000000000000"), "")
				compare(t, filepath.Join("testdata", name+".txt"), got)

				for i := range 12 { // heights and widths are out of step, to meet odd shapes too
					w.resize(40+i*14, 10+i*13%41)
					w.fits()
				}
				for _, size := range [][2]int{{1, 1}, {minWidth, minHeight}, {84, 15}, {85, 10}} {
					w.resize(size[0], size[1])
					w.fits()
				}
			})
		})
	}
}
