package review

import (
	"reflect"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestApprovesExactlyTheSelection(t *testing.T) {
	tests := []struct {
		name, keys string
		want       store.Selection
	}{
		{"nothing selected", "y", nil},
		{"everything selected", "a y", nil},
		{"two hunks", "J space J J j j space y", store.Selection{{Path: "a.txt", Hunks: []int{1, 3}}}},
		{"a file by its title", "] space y", store.Selection{{Path: "lib/b.txt"}}},
		{"all but a hunk", "a J J space y", store.Selection{{Path: "a.txt", Hunks: []int{1, 3}}, {Path: "lib/b.txt"}}},
		{"a folder in the tree", "tab j space y", store.Selection{{Path: "lib/b.txt"}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			d := newDesk(t)
			d.open(d.twoFiles(), 100, 30).press(test.keys)
			same(t, d.approved().Selection, test.want)
			same(t, d.outlooks[len(d.outlooks)-1].Selection, test.want)
			if decided, ok := d.sent[0].(Decided); !ok || decided.Proposal.State != store.Approved {
				t.Errorf("the console was sent %v", d.sent)
			}
		})
	}
}

func TestAnEmptiedSelectionIsNotTakenForEverything(t *testing.T) {
	d := newDesk(t)
	d.open(d.twoFiles(), 100, 30).press("J space space y").undecided().shows("Nothing is selected")
	same(t, d.press("!").approved().Selection, nil)
}

func TestCommentsGoWithTheDecision(t *testing.T) {
	want := []store.Comment{{Path: "a.txt", Line: 10, Old: true, Text: "keep this"}, {Path: "a.txt", Line: 10, Text: "not yet"}}
	comment := func(t *testing.T) *desk {
		d := newDesk(t)
		d.open(d.twoFiles(), 100, 30).press("J j j j j c").typeIn("keep this").press("enter j j c").typeIn("not yet").press("enter")
		return d.undecided().shows("» keep this", "» not yet")
	}
	d := comment(t).press("n").shows("Deny p7, with 2 comments").typeIn("why not").press("enter")
	same(t, d.denials, []runner.Denial{{Proposal: 7, Reason: "why not", Comments: want}})

	a := comment(t).press("] space c").typeIn("only b").press("enter y").approved()
	same(t, a.Comments, want)
	same(t, a.Reason, "only b")
}

func TestARiskTakesASecondKey(t *testing.T) {
	risky := func(t *testing.T) *desk {
		d := newDesk(t)
		p := d.twoFiles()
		p.Risks = []store.Risk{{Code: "hook", Path: "lib/b.txt", Message: "A hook runs this."}}
		return d.open(p, 100, 30).shows("! A hook runs this.", "risky")
	}
	d := risky(t).press("! y y enter space").undecided().shows("Look twice", "lib/b.txt: A hook runs this.")
	d.press("esc !").undecided().press("y")
	d.send(10*time.Millisecond, keyNamed("!"))
	d.undecided().press("!").approved()

	risky(t).press("C y").undecided().press("!").approved()
	same(t, risky(t).press("] space y").approved().Selection, store.Selection{{Path: "a.txt"}})
}

func TestCommitAndBranch(t *testing.T) {
	d := newDesk(t)
	d.open(d.twoFiles(), 100, 30).press("C enter").undecided().shows("committed as you")
	same(t, d.press("y").approved().Commit, true)

	d = newDesk(t)
	d.open(d.twoFiles(), 100, 30).press("B").typeIn("my-fix").press("enter enter").undecided().shows("new branch my-fix")
	same(t, d.press("y").approved().Branch, "my-fix")

	d = newDesk(t)
	outsideGit := d.twoFiles()
	outsideGit.Origin = store.Origin{}
	if d.open(outsideGit, 100, 30).press("C B").m.Typing() {
		t.Error("a commit is offered outside git")
	}
}

func TestAMovedProjectAsksWhere(t *testing.T) {
	moved := func() *desk {
		d := newDesk(t)
		d.outlook.Moved = "you are now on release"
		return d.open(d.twoFiles(), 100, 30).shows("you are now on release").press("H y y").undecided().shows("apply here anyway")
	}
	same(t, moved().press("H").approved().Here, true)
	a := moved().press("B").typeIn("fix").press("enter y").approved()
	same(t, []any{a.Here, a.Branch}, []any{false, store.Text("fix")})
}

func TestARefusalLosesNothing(t *testing.T) {
	d := newDesk(t)
	d.open(d.twoFiles(), 100, 30).press("J space")
	d.refusal = runner.Conflict.Errorf("p7 conflicts with your edit")
	d.outlook.Conflicts = []runner.Clash{{Path: "a.txt", Line: 10, Why: "you edited it"}}
	same(t, d.press("y").said, "p7 conflicts with your edit")
	d.shows("Will conflict at a.txt:10", "hunk 1/3 selected")
	d.press("n").typeIn("my reason").press("enter n").shows("│ my reason")
	d.refusal = nil
	same(t, d.press("enter").denials[0].Reason, "my reason")
}

func TestAKeyDecidesOnlyWhatCouldBeSeen(t *testing.T) {
	t.Run("just drawn", func(t *testing.T) {
		d := newDesk(t)
		d.open(d.twoFiles(), 100, 30).send(50*time.Millisecond, keyNamed("y"))
		d.undecided().press("y").approved()
	})
	t.Run("held down", func(t *testing.T) {
		d := newDesk(t)
		d.open(commandOf("ls"), 100, 30).press("y").approved()
		d.approvals = nil
		d.open(d.twoFiles(), 100, 30)
		for range 30 {
			d.send(30*time.Millisecond, keyNamed("y"))
		}
		d.undecided()
	})
	t.Run("still being read", func(t *testing.T) {
		d := newDesk(t)
		d.create(d.twoFiles(), 100, 30)
		d.shows("reading…").press("y").undecided()
	})
	t.Run("unreadable", func(t *testing.T) {
		d := newDesk(t)
		p := d.twoFiles()
		delete(d.content, p.Files[0].After.Content)
		d.open(p, 100, 30).shows("cannot be shown").press("y").undecided().shows("a.txt could not be shown")
	})
	t.Run("no room", func(t *testing.T) {
		newDesk(t).open(commandOf("ls"), 40, 2).press("y !").undecided()
	})
	t.Run("a click", func(t *testing.T) {
		d := newDesk(t).open(commandOf("ls"), 100, 30)
		d.now = d.now.Add(time.Minute)
		d.run(d.m.Update(tea.FocusMsg{}))
		d.run(d.m.Update(tea.MouseMsg{X: 3, Y: 29, Action: tea.MouseActionPress, Button: tea.MouseButtonLeft}))
		d.press("enter").undecided()
	})
	t.Run("a paste", func(t *testing.T) {
		d := newDesk(t).open(commandOf("ls"), 100, 30)
		for _, text := range []string{"yyy\ny", "y"} {
			d.send(time.Second, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
		}
		d.press("n").send(time.Second, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("yyy\ny"), Paste: true})
		d.undecided().shows("yyy y")
	})
	t.Run("a decision under way", func(t *testing.T) {
		d := newDesk(t).open(commandOf("ls"), 100, 30)
		d.now = d.now.Add(time.Second)
		d.guard.Press(keyNamed("y"))
		first := d.m.Update(keyNamed("y"))
		d.press("y").undecided().run(first)
		d.approved()
	})
}

func TestDecidedElsewhere(t *testing.T) {
	for name, keys := range map[string][2]string{"at rest": {"", "y"}, "typing a reason": {"n w h", "y enter"}, "confirming": {"C", "y"}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			typing := d.open(d.twoFiles(), 100, 30).press(keys[0]).m.Typing()
			d.run(d.m.SetProposal(d.decided(store.Decision{State: store.Cancelled, Reason: "p8 replaces it"}, store.BySupervisor)))
			same(t, d.m.Typing(), typing)
			d.shows("Cancelled by the supervisor: p8 replaces it").press(keys[1]).undecided()
			same(t, d.said, "p7 is already cancelled: nothing was decided")
		})
	}
}

func TestReadOnly(t *testing.T) {
	d := newDesk(t)
	d.create(d.twoFiles(), 100, 30)
	d.m.client = nil
	d.run(d.m.Init())
	d.press("J space a c x r t n C y").undecided().lacks("selected")
	same(t, d.said, "this view is read-only")
	same(t, len(d.outlooks), 0)
	same(t, d.press("esc").sent, []tea.Msg{Closed{}})
}

func TestAnUnknownKindCanOnlyBeDenied(t *testing.T) {
	d := newDesk(t).open(pending(store.Request{Kind: "teleport"}), 100, 30)
	d.shows("kind teleport").press("y").undecided().press("n enter")
	same(t, len(d.denials), 1)
}

func TestTheEndOfACommandMustHaveBeenOnScreen(t *testing.T) {
	long := commandOf("sh", "-c", strings.Repeat("echo harmless; ", 200)+"rm -r ~")
	d := newDesk(t).open(long, 80, 20).lacks("rm -r").shows("more below", "out of sight")
	d.press("y").undecided().shows("has not been on screen").press("!").approved()

	d = newDesk(t).open(long, 80, 20)
	for !strings.Contains(d.screen(), "~'") {
		d.press("pgdown")
	}
	d.press("g y").approved()

	padded := commandOf("sh", "-c", "ls"+strings.Repeat("\n", 200)+"rm -r ~")
	newDesk(t).open(padded, 80, 20).shows("201│ rm -r ~")
}

func TestACommandIsNotRepeated(t *testing.T) {
	page := func(part store.Text, args ...string) *desk {
		p := commandOf(args...)
		p.Parts = []store.Part{{Text: part, Verdict: store.Ask, Decided: true}}
		return newDesk(t).open(p, 100, 30).shows("Rule")
	}
	page("git push", "git", "push").lacks("Parts").lacks("Arguments")
	page("rm 'a b'", "rm", "a b").lacks("Parts").shows("1 'a b'")
	page("rm x", "sh", "-c", "rm x").shows("▸ ask: rm x").lacks("Arguments")
}

func TestWithhold(t *testing.T) {
	d := newDesk(t).open(commandOf("cat", "key"), 100, 30).press("W").undecided().shows("none of its output")
	same(t, d.press("y").approved().Withhold, true)
}

func execOf(grants ...store.Text) store.Proposal {
	return pending(store.Request{
		Kind: store.KindExec, Title: "sh -c 'ls && terraform apply'", Grants: grants,
		Exec: &store.Exec{Program: "/bin/sh", Args: store.Words{"sh", "-c", "ls && terraform apply"}, Dir: "/src/shop"},
		Parts: []store.Part{
			{Text: "ls", Verdict: store.Allow, Rule: "exec.default"},
			{Text: "terraform apply", Verdict: store.Ask, Rule: "exec.ask: terraform apply *", Decided: true},
		},
	})
}

func TestAGrantShowsItsRuleFirst(t *testing.T) {
	open := func() *desk { return newDesk(t).open(execOf("terraform apply *"), 100, 12) }
	same(t, open().press("y").approved().Scope, "")
	same(t, open().press("T").undecided().shows("in this task", "· terraform apply *").press("y").approved().Scope, store.ScopeTask)

	a := open().press("P L").typeIn("8h").press("enter").undecided().shows("for 8h:").press("y").approved()
	same(t, []any{a.Scope, a.For}, []any{store.ScopeProject, 8 * time.Hour})

	if d := open().press("P L").typeIn("soon").press("enter").undecided(); !strings.Contains(d.said, "not a time") {
		t.Errorf("said %q", d.said)
	}
	if newDesk(t).open(execOf(), 100, 12).press("T P").m.Typing() {
		t.Error("a grant is offered without rules")
	}
}
