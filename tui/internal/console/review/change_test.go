package review

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
)

func TestOutlookIsFetchedOnlyForAReason(t *testing.T) {
	d := newDesk(t)
	d.open(d.twoFiles(), 100, 30).shows("Applies cleanly")
	d.run(d.m.Update(tea.WindowSizeMsg{}))
	same(t, len(d.outlooks), 1)

	d.outlook = runner.Outlook{Merges: []store.Text{"a.txt"}, Neighbours: []runner.Neighbour{{Proposal: 3, Task: 1, Path: "a.txt"}}}
	d.run(d.m.Recheck())
	d.shows("Will merge with later edits of a.txt", "p3 of t1 touches the same lines of a.txt")

	d.outlook = runner.Outlook{Invalid: "a needs b"}
	d.m.body.(*change).outlook.asked = time.Time{}
	d.press("j").shows("Cannot be approved as chosen: a needs b").lacks("Applies cleanly")
}

func TestAnOutlookThatWasOvertakenIsDropped(t *testing.T) {
	d := newDesk(t)
	d.open(d.twoFiles(), 100, 30)
	d.outlook.Invalid = "old news"
	late := d.m.body.recheck()()
	d.outlook.Invalid = ""
	d.run(d.m.Recheck())
	d.run(d.m.Update(late))
	d.lacks("old news")
}

func TestRefresh(t *testing.T) {
	d := newDesk(t)
	same(t, d.open(d.twoFiles(), 100, 30).press("r").refreshes, 0)

	d.outlook.Conflicts = []runner.Clash{{Path: "a.txt", Why: "you deleted it"}}
	d.run(d.m.Recheck())
	same(t, d.shows("r refresh").press("space r").shows("without your selection").refreshes, 0)
	same(t, d.press("r").sent, []tea.Msg{Replaced{8}})
	same(t, d.said, "t2 took 1 path from the project, and has 1 conflict to resolve, first in a.txt")
}

func TestChecks(t *testing.T) {
	d := newDesk(t)
	d.outlook.Checks = []runner.Check{{Name: "test"}}
	d.open(d.twoFiles(), 100, 30).shows("Checks not run: test").press("] space x").shows("Check test failed with exit code 1").lacks("stale")
	same(t, d.checked, []runner.Part{{Proposal: 7, Selection: store.Selection{{Path: "lib/b.txt"}}}})
	d.press("i").shows("$ go test", `│ FAIL    shop\x1b[0m`).press("esc")

	// The result is stale at once, before the supervisor has said so.
	d.m.Update(keyNamed("a"))
	d.shows("stale")
}

func TestTakingIgnoredPaths(t *testing.T) {
	d := newDesk(t)
	p := changeOf()
	p.Omitted = []store.Omission{
		{Path: ".env", Why: store.OmittedPolicy, Rule: "files.never", Count: 1},
		{Path: "dist/", Why: store.OmittedIgnored, Count: 12},
		{Path: "run.log", Why: store.OmittedIgnored, Count: 1},
	}
	d.open(p, 100, 30).shows("the policy forbids writing it", "dist/ (12 paths)").press("t k space")
	same(t, d.said, "only an ignored path can be taken")
	d.press("j space j t")
	same(t, d.offers, []runner.Offer{{Task: 2, Ignored: []store.Text{"dist"}}})
	same(t, d.sent, []tea.Msg{Replaced{9}})
}

func TestTree(t *testing.T) {
	d := newDesk(t)
	var files []store.File
	for _, path := range []string{"a-b", "a/b/c/d", "a/b/c/e", "a/f", "a0", "z/Makefile", "z/y/x"} {
		files = append(files, d.file(path, "", "x\n"))
	}
	p := changeOf(files...)
	p.Risks = []store.Risk{{Path: "z/Makefile"}}
	tree := d.open(p, 100, 20).m.body.(*change).tree
	outline := func() string {
		var rows []string
		for _, n := range tree.shown {
			rows = append(rows, fmt.Sprint(n.depth, n.name))
		}
		return strings.Join(rows, " ")
	}
	same(t, outline(), "0Summary 0z/Makefile 0a-b 0a/ 1b/c/ 2d 2e 1f 0a0 0z/y/ 1x")
	d.press("tab j j j j h h")
	same(t, outline(), "0Summary 0z/Makefile 0a-b 0a/ 1b/c/ 1f 0a0 0z/y/ 1x")
	same(t, d.press("j enter space y").approved().Selection, store.Selection{{Path: "a/f"}})
}

func TestSideBySideIsOfferedEarlyInTheFooter(t *testing.T) {
	d := newDesk(t)
	width := 0
	for _, b := range d.open(d.twoFiles(), splitOffered, 30).m.Keys() {
		if width += len(b.Help().Key + " " + b.Help().Desc + "  "); b.Help().Key == "s" && width < splitOffered-20 {
			return
		}
	}
	t.Error("the footer has no room for it")
}

func TestResizingKeepsPlaceAndSelection(t *testing.T) {
	d := newDesk(t)
	wide := strings.ReplaceAll(numbered(200), "line", strings.Repeat("word ", 20))
	p := changeOf(d.file("a.txt", wide, strings.ReplaceAll(wide, "0\n", "0 edited\n")))
	for _, sizes := range [][2][2]int{{{200, 50}, {40, 10}}, {{100, 30}, {200, 50}}} {
		first, other := sizes[0], sizes[1]
		before := d.open(p, first[0], first[1]).press("J J J J J space j j j j j j j j").screen()
		d.resize(other[0], other[1])
		d.shows("▌", "┃")
		d.resize(first[0], first[1])
		if after := d.screen(); after != before {
			t.Errorf("was\n%s\nand came back as\n%s", before, after)
		}
	}

	before := d.open(commandOf("echo", strings.Repeat("word ", 2000)), 100, 30).press("pgdown j").screen()
	d.resize(40, 10)
	d.resize(100, 30)
	same(t, d.screen(), before)
}

// lendTo runs the tool that a key opens, with a command line that writes to $OUT.
func (d *desk) lendTo(variable, commandLine, key string) string {
	out := filepath.Join(d.TempDir(), "out")
	d.m.env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + filepath.Dir(out), "OUT=" + out, variable + "=" + commandLine}
	ended := make(chan tea.Msg)
	d.m.exec = func(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd {
		go func() { ended <- done(cmd.Run()) }()
		return nil
	}
	d.press(key).run(d.m.Update(<-ended))
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(out), "agentgate-*")); left != nil {
		d.Errorf("left %q behind", left)
	}
	written, _ := os.ReadFile(out)
	return string(written)
}

func TestPagerAndEditor(t *testing.T) {
	d := newDesk(t)
	d.open(changeOf(d.file("$(x) \x1b.go", "a\n", "b\x1b[2J\n"), d.file("long", "", numbered(20_000))), 100, 30)

	if paged := d.lendTo("PAGER", `cat >"$OUT"`, "p"); !strings.Contains(paged, "-a\n+b\\x1b[2J\n") || !strings.HasSuffix(paged, "+line 20000\n") || strings.Contains(paged, "\x1b") {
		t.Errorf("the pager got %.600q", paged)
	}
	if d.lendTo("PAGER", "true", "p"); d.said != "" {
		t.Errorf("a pager that left early gave %q", d.said)
	}
	if d.lendTo("PAGER", "no-such-pager", "p"); !strings.Contains(d.said, "$PAGER failed") {
		t.Errorf("a missing pager gave %q", d.said)
	}

	const editor = `edit() { ls -l "$1" | cut -c1-10; basename "$1"; cat "$1"; }; exec >"$OUT"; edit`
	same(t, d.lendTo("EDITOR", editor, "e"), "-r--------\n__x___.go\nb\x1b[2J\n")
	same(t, d.press("J j").lendTo("EDITOR", editor, "e"), "-r--------\n__x___.go\na\n")
	same(t, copyName("sub/.exrc"), "_.exrc")
}
