package console

import (
	"io"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/viewer"
)

// three leaves three commands waiting, long enough to have been seen.
func (w *world) three() {
	task := w.scribe.task("", piped, "sh")
	for _, arg := range []string{"first", "second", "third"} {
		w.scribe.command(task, "echo", arg)
	}
	w.pass(time.Second)
}

func (w *world) typeSlowly(text string) {
	for _, r := range text {
		w.press(strings.Replace(string(r), " ", "space", 1))
		w.pass(100 * time.Millisecond)
	}
}

func TestAKeyAMomentAfterAnArrivalDecidesAndAnEarlierOneSaysWhyNot(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scribe.command(w.scribe.task("", piped, "sh"), "ls")
		w.settle()
		w.resize(80, 24)
		w.press("y")
		w.footerHas("y ignored: p1 had only just appeared", "? help")
		w.pass(guard.Settle)
		w.press("y")
		w.footerHas("y ignored, as if held down", "? help")
		w.decided()
		w.pass(guard.Rest)
		w.press("y")
		w.decided("approving p1")
	})
}

func TestAReasonAfterAHastyNApprovesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("j", "n", "enter")
		w.sees("enter ignored")
		w.pass(guard.Settle)
		w.typeSlowly("why not yet")
		w.sees("Deny p2", "why not yet")
		w.decided()
		w.press("enter")
		w.decided("denying p2")
	})
}

func TestAReasonForACancelledProposalDoesNotApproveTheNext(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.scribe.decide(1, store.Decision{State: store.Cancelled})
		w.pass(time.Second)
		w.typeSlowly("no, and I say why")
		w.decided()
	})
}

func TestAPreviewWithNoRoomForTheChangeTakesASecondKey(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scribe.change(w.scribe.task("", piped, "sh"), "a.txt", "a\n")
		w.resize(40, 10)
		w.pass(time.Second)
		w.press("y")
		w.sees("no room for")
		w.decided()
	})
}

func TestKeysThatArriveTogetherDecideOnlyWhatWasDrawn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("jy")
		w.decided()
		w.sees("p2 was not on screen yet")
		w.pass(time.Second)
		w.press("yyyy")
		w.decided("approving p2")
	})
}

func TestAKeyOnItsWayFindsTheCancelledProposalAndNotTheNext(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.scribe.decide(1, store.Decision{State: store.Cancelled})
		w.pass(time.Second)
		w.press("y")
		w.sees("p1 is no longer pending", "cancelled")
		w.decided()

		w.pass(2 * viewer.Linger)
		w.lacks("echo first")
		w.press("y")
		w.decided("approving p2")
	})
}

func TestTypingAReasonDecidesNothingWhateverHappensMeanwhile(t *testing.T) {
	for _, open := range [][]string{{"n"}, {"enter", "n"}, {"/", "pending", "enter", "n"}} {
		inWorld(t, func(w *world) {
			w.three()
			w.press(open...)
			w.typeSlowly("why ")
			w.scribe.command(1, "echo", "fourth")
			w.typeSlowly("not ")
			w.scribe.decide(1, store.Decision{State: store.Cancelled})
			w.pass(3 * viewer.Linger)
			w.typeSlowly("yet")
			w.sees("why not yet")
			w.decided()
		})
	}
}

func TestTypingOnAfterTheSupervisorIsLostDoesNotQuit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("n")
		w.send(board.Lost{Err: io.EOF})
		if w.typeSlowly("it is not quite right"); w.quit {
			t.Error("the console quit")
		}
		w.send(board.Heard{Whole: true})
		w.sees("Nothing waits for you")
	})
}

func TestTypingInATaskDecidesNothingEvenWhenItEnds(t *testing.T) {
	inWorld(t, func(w *world) {
		task := w.scribe.task("", terminal, "sh")
		w.settle()
		w.press("2", "a")
		w.typeRaw("why ")
		w.scribe.command(task, "ls")
		w.pass(time.Second)
		w.typeRaw("not yet")
		w.sees("p1 waits")
		if input, _ := w.pipe(task).got(); input != "why not yet" {
			t.Errorf("the task got %q", input)
		}
		w.end(task)
		w.typeSlowly("1yq")
		w.sees("done", "esc leave")
		w.decided()
	})
}

func TestAClickDecidesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		before := w.text()
		w.send(tea.FocusMsg{})
		w.send(tea.MouseMsg{X: 2, Y: 29, Button: tea.MouseButtonLeft})
		if w.text() != before {
			t.Errorf("the screen changed to\n%s", w.text())
		}
		w.press("y") // the window was covered until just now
		w.decided()
	})
}

func TestAPasteIsTextOrIgnored(t *testing.T) {
	paste := func(text string) tea.Msg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true} }
	inWorld(t, func(w *world) {
		w.three()
		w.send(paste("y"))
		w.send(paste("yyy\ny"))
		w.sees("pasted text was ignored")
		w.press("2", "x")
		w.pass(time.Second)
		w.send(paste("y"))
		w.press("esc", "1", "/")
		w.send(paste("yyy\ny"))
		w.sees("/yyy y")
		w.decided()
	})
}

func TestNothingIsDecidedBehindAnotherScreen(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("?", "y", "esc", "2", "y")
		w.pass(time.Second)
		w.press("1")
		w.resize(20, 5)
		w.pass(time.Second)
		w.press("y")
		w.sees("Too small")
		w.decided()
	})
}

func TestAQuestionIsAboutTheTaskThatItNames(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("2", "xy")
		w.decided()
		w.scribe.task("newer", piped, "sh")
		w.pass(time.Second)
		w.press("y")
		w.decided("stopping t1")
	})
}
