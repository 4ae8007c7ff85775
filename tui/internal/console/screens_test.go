package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/grants"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/viewer"
)

func (w *world) end(id store.TaskID) {
	w.scribe.record(id, store.BySupervisor, store.Ended{State: store.Done})
	task, _ := w.scribe.Task(w.s.Ctx, id.String())
	w.pipe(id).out <- runner.Message{Ended: &task}
	w.pass(100 * time.Millisecond)
}

func TestTheSelectionOutlastsArrivalsDecisionsAndResizes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("j")
		w.scribe.command(1, "echo", "fourth")
		w.scribe.decide(1, store.Decision{State: store.Denied})
		w.pass(3 * time.Second)
		w.sees("▌● p2", "1 of 3")
		before := w.text()
		w.resize(40, 10)
		if w.resize(120, 30); w.text() != before {
			t.Errorf("it was\n%s\nand is\n%s", before, w.text())
		}
	})
}

func TestTheInboxCanBeginOnALaterProposal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.openTabs(2)
		w.three()
		w.sees("▌● p2")
	})
}

func TestAGrantIsGivenFromTheInbox(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scribe.propose(w.scribe.task("", piped, "sh"), true, "exec.default: ask", store.Request{
			Kind: store.KindExec, Title: "make", Grants: []store.Text{"make *"}, Exec: &store.Exec{Program: "/bin/make", Args: store.Words{"make"}},
		})
		w.resize(80, 24)
		w.pass(time.Second)
		w.footerHas("T allow for task")
		w.press("P")
		w.sees("in this project", "make *")
		w.pass(time.Second)
		w.press("y")
		w.decided("approving p1")
	})
}

func TestTheStatusRowOffersWhatBlocksATaskFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		other := w.scribe.task("", piped, "sh")
		w.scribe.change(other, "a.txt", "a\n")
		w.scribe.command(other, "ls")
		w.scribe.task("", terminal, "sh")
		w.settle()
		w.press("2", "a")
		w.footerHas("p2 waits (+1)")
	})
}

func TestFilterAndSearch(t *testing.T) {
	inWorld(t, func(w *world) {
		w.busy()
		w.press("F")
		w.sees("Inbox: blocking", "▌● p3", "2 hidden")
		w.press("F")
		w.sees("Inbox: risky", "▌○ p4", "2 hidden")
		w.press("esc", "/", "DEPLOY", "space", "evil", "enter")
		w.sees("▌○ p5", "2 hidden")
		w.press("3", "/", "needed")
		w.sees("▌✗ p1", "1 hidden")
	})
}

func TestAnArrivalCallsForAttention(t *testing.T) {
	inWorld(t, func(w *world) {
		w.calls.Reset()
		w.scribe.command(w.scribe.task("", piped, "sh"), "ls")
		w.pass(time.Minute / 10)
		w.scribe.decide(1, store.Decision{State: store.Denied})
		w.settle()
		if got, want := w.calls.String(), "\x1b]2;(1) agentgate\a\a\x1b]2;agentgate\a"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

var loop = store.Alert{Anomaly: "loop", Message: "make ran 40 times in a minute", Evidence: []store.Text{"make test"}, Response: "alert"}

func TestAnAlertCallsOnceAndShowsItsEvidence(t *testing.T) {
	inWorld(t, func(w *world) {
		task := w.scribe.task("", piped, "sh")
		w.scribe.record(task, store.BySupervisor, loop)
		w.pass(5 * time.Second)
		w.sees("alert on t1, loop: make ran 40 times", "! 1 alerted")
		w.scribe.record(task, store.BySupervisor, store.Paused{Paused: true})
		w.press("2")
		w.sees("- make test")
		if rings := strings.Count(strings.ReplaceAll(w.calls.String(), "agentgate\a", ""), "\a"); rings != 1 {
			t.Errorf("it rang %d times", rings)
		}
	})
}

// listGrants answers in place of the supervisor, and clears the word that there is none.
func (w *world) listGrants(held ...runner.Grant) {
	w.send(grants.Listed{Grants: held})
	w.press("g")
}

func TestAGrantIsRevokedAfterAQuestion(t *testing.T) {
	inWorld(t, func(w *world) {
		w.press("4")
		w.listGrants(runner.Grant{ID: 7}, runner.Grant{ID: 9})
		w.press("j", "d")
		w.pass(time.Second)
		w.decided()
		w.press("y")
		w.decided("revoking p9")
	})
}

func TestSlowWorkShowsProgressAndThenTheConsoleRests(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(notice.While("pondering", func() tea.Msg {
			time.Sleep(3 * time.Second)
			return notice.Of(errors.New("no \x1b[2Jluck"))
		}))
		w.pass(100 * time.Millisecond)
		w.lacks("pondering")
		w.pass(900 * time.Millisecond)
		w.sees("pondering")
		w.pass(3 * time.Second)
		w.sees(`✗ no \x1b[2Jluck`)
		if time.Sleep(time.Hour); len(w.msgs) > 0 {
			t.Errorf("it woke for %#v", <-w.msgs)
		}
	})
}

func TestKeysTypedAheadReachTheScreenThatOpens(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.press("2sbash")
		w.sees("Start a task", "Command   bash")
	})
}

func TestAnAttachedTaskGetsKeysSizesAndAnswersButNoStaleOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		task := w.scribe.task("", terminal, "sh")
		w.print(task, "\x1b[c")
		w.settle()
		w.press("2")
		w.print(task, "\x1b[c") // only watched
		w.pass(100 * time.Millisecond)
		if input, _ := w.pipe(task).got(); input != "" {
			t.Errorf("watching sent %q", input)
		}

		w.press("a")
		w.resize(90, 20)
		w.print(task, "\x1b[?1h\x1b[99;1Hlow\x1b[6n")
		w.pass(100 * time.Millisecond)
		w.typeRaw("\x1b[A\x03\x1d")
		w.press("ctrl+]")
		input, size := w.pipe(task).got()
		if input != "\x1b[19;4R\x1bOA\x03\x1d" || size != (store.Size{Columns: 90, Rows: 19}) {
			t.Errorf("the task got %q at %v", input, size)
		}
		w.typeRaw("\x1dd")
		w.sees("2 Tasks")
	})
}

func TestATaskCannotTouchTheStatusRowOrHoldUpKeys(t *testing.T) {
	inWorld(t, func(w *world) {
		task := w.scribe.task("", terminal, "sh")
		w.scribe.command(task, "ls")
		w.settle()
		w.press("2", "a")
		w.pass(100 * time.Millisecond)
		status := w.rows[len(w.rows)-1]
		w.pipe(task).deaf = true
		w.print(task, "\x1b[999;1H\x1b[2K"+strings.Repeat("p9 waits\x1b[6n\x1b]0;x\a\x1b[?1000h\n", 1000))
		w.pass(100 * time.Millisecond)
		if w.fits(); w.rows[len(w.rows)-1] != status {
			t.Errorf("the status row is %q", w.rows[len(w.rows)-1])
		}
		w.typeRaw("x\x1dr")
		w.pass(time.Second)
		w.press("y")
		w.decided("approving p1")
	})
}

func TestReplayShowsEachMomentAsItWas(t *testing.T) {
	inWorld(t, func(w *world) {
		task := w.scribe.task("", terminal, "sh")
		for i := range 3 {
			w.print(task, fmt.Sprintf("\x1b[H\x1b[2Jframe %d", i))
		}
		w.scribe.decide(w.scribe.command(task, "ls"), store.Decision{State: store.Denied, Reason: "not now"})
		w.settle()
		w.press("2", "R")
		w.sees("No output so far", "chain verified")
		w.press("j", "j")
		w.sees("frame 1")
		w.press("k")
		w.sees("frame 0")
		w.press("J")
		w.lacks("not now")
		w.pass(time.Second)
		w.press("enter", "y")
		w.sees("read-only")
		w.decided()
		w.press("esc", "tab")
		w.sees("frame 2")
		w.press("g", "space")
		w.pass(3 * time.Second)
		w.sees("not now", "6 of 6", "‖")
	})
}

type damaged struct{ store.Reader }

func (damaged) Audit(context.Context, store.AuditQuery) (store.Report, error) {
	return store.Report{}, &store.DamageError{Seq: 2, Cause: "its hash is wrong"}
}

func TestReplaySaysWhereTheChainBreaks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.s.Reader = damaged{w.s.Reader}
		w.navigate(screen.Replay{})
		w.press("k")
		w.press("j")
		w.sees("✗ chain broken at record 2")
	})
}

func TestALoneReviewEndsSoonAfterADecisionElsewhere(t *testing.T) {
	inWorld(t, func(w *world) {
		w.three()
		w.tabs = nil
		w.navigate(screen.Review{Proposal: 2})
		w.send(nil)
		w.scribe.decide(2, store.Decision{State: store.Denied})
		if w.pass(time.Second); w.quit {
			t.Error("it ended before the decision could be seen")
		}
		if w.pass(viewer.Linger); !w.quit {
			t.Error("it did not end")
		}
	})
}

func TestWithoutATerminalThePlainCommandsAreNamed(t *testing.T) {
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	e := runner.AsError(Run(t.Context(), Options{In: file, Out: file}))
	if e.Code != runner.Invalid || !strings.Contains(string(e.Hint), "agentgate pending") {
		t.Errorf("got %+v", e)
	}
}
