//go:build crashpoints

package land

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

// An errand is a call for a second process to make, and perhaps be killed in.
type errand struct {
	Root, Shelf    string
	Plain, Recover bool
	Landing        store.Landing
}

func TestMain(m *testing.M) {
	if os.Getenv("LAND_TEST_ERRAND") == "" {
		os.Exit(m.Run())
	}
	var e errand
	if err := json.NewDecoder(os.Stdin).Decode(&e); err != nil {
		panic(err)
	}
	tree := Tree{Root: e.Root, Contents: shelf(e.Shelf), Env: gitEnv(), plainRenames: e.Plain}
	call := tree.Apply
	if e.Recover {
		call = tree.Recover
	}
	_ = call(context.Background(), 7, e.Landing)
}

// killedAt reports whether a second process reached the point, and died there.
func (f fixture) killedAt(point string, l store.Landing, recovering bool) bool {
	f.t.Helper()
	input, err := json.Marshal(errand{f.Root, string(f.Contents.(shelf)), f.plainRenames, recovering, l})
	f.must(err)
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "LAND_TEST_ERRAND=1", "GORACE=atexit_sleep_ms=0", "AGENTGATE_CRASH=land."+point)
	child.Stdin = bytes.NewReader(input)
	out, err := child.CombinedOutput()
	if err != nil && err.Error() != "signal: killed" {
		f.t.Fatalf("at %s: %v\n%s", point, err, out)
	}
	return err != nil
}

// atEveryVisit calls try for the first, second and later visits to a point,
// until there is no more.
func atEveryVisit(t *testing.T, name string, try func(t *testing.T, point string) (killed bool)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		n := 1
		for try(t, fmt.Sprint(name, ":", n)) {
			n++
		}
		if n == 1 {
			t.Error("the point was never reached")
		}
	})
}

// recovers checks that Recover leaves one of two trees, says which, and would
// say so again.
func (f fixture) recovers(l store.Landing, before, after files) (whole bool) {
	f.t.Helper()
	for round := range 2 {
		err := f.Recover(f.t.Context(), 7, l)
		if round > 0 && whole != (err == nil) {
			f.t.Fatalf("a second recovery says %v", err)
		}
		if whole = err == nil; whole {
			f.holds(after)
		} else {
			wantError(f.t, err, runner.Failed, "was interrupted")
			f.holds(before)
		}
	}
	return whole
}

func TestKilledApply(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"start", "write", "written", "begun", "swap", "spare", "folder", "done", "tidy", "sweep", "end"} {
		atEveryVisit(t, name, func(t *testing.T, point string) bool {
			m := sweeping()
			f, c := m.setUp(t)
			f.plainRenames = name == "spare"
			l := f.planned(c)
			killed := f.killedAt(point, l, false)
			pastReturn := !killed || slices.Contains([]string{"done", "tidy", "sweep", "end"}, name)
			if !f.recovers(l, m.before, m.after) && pastReturn {
				t.Errorf("%s: a finished apply was rolled back", point)
			}
			return killed
		})
	}
}

func TestKilledUndo(t *testing.T) {
	t.Parallel()
	atEveryVisit(t, "swap", func(t *testing.T, point string) bool {
		m := sweeping()
		f, c := m.setUp(t)
		l, err := f.PlanUndo(t.Context(), f.approve(c))
		f.must(err)
		killed := f.killedAt(point, l, false)
		f.recovers(l, m.after, m.before)
		return killed
	})
}

// allButLast returns the point at which only the last step is still to come.
func allButLast(l store.Landing) string { return fmt.Sprint("swap:", len(l.Steps)-1) }

func TestKilledRecovery(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"revert", "sweep"} {
		atEveryVisit(t, name, func(t *testing.T, point string) bool {
			m := sweeping()
			f, c := m.setUp(t)
			l := f.planned(c)
			f.killedAt(allButLast(l), l, false)
			killed := f.killedAt(point, l, true)
			if f.recovers(l, m.before, m.after) {
				t.Errorf("%s: went forward after going back", point)
			}
			return killed
		})
	}
}

func TestKilledCommit(t *testing.T) {
	t.Parallel()
	before, after := files{"f": numbered(), "g": file("g")}, files{"f": numbered("2", "task"), "h": file("h")}
	for point, want := range map[string]bool{"start": false, "swap": false, "before-ref": true, "ref": true, "index": true, "end": true} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := newRepository(t, before)
			l := f.plannedCommit(f.change(before, after), "")
			if !f.killedAt(point, l, false) || f.recovers(l, before, after) != want {
				t.Fatalf("want a kill, and then whole=%v", want)
			}
			f.gitSays(map[bool]string{false: l.Commit.Old, true: l.Commit.New}[want]+"\n", "rev-parse", "HEAD")
			f.gitSays("", "status", "--porcelain")
		})
	}
}

func TestKilledBranch(t *testing.T) {
	t.Parallel()
	f := newRepository(t, one(numbered()))
	c := f.change(one(numbered()), one(numbered("2", "task")))
	c.Origin.Commit = f.head()
	l := f.plannedCommit(c, "fix")
	f.killedAt("before-ref", l, false)
	wantError(t, f.Recover(t.Context(), 7, l), runner.Failed, "before it made its commit")
	f.gitSays("", "branch", "--list", "fix")

	f.killedAt("ref", l, false)
	f.git("switch", "-q", "fix")
	f.git("rm", "-q", "--cached", "f")
	f.must(f.Recover(t.Context(), 7, l))
	f.gitSays("## fix\nD  f\n?? f\n", "status", "--porcelain", "--branch")
}

func TestRecoveryKeepsEditsMadeSinceTheCrash(t *testing.T) {
	t.Parallel()
	m := sweeping()
	crashed := func(t *testing.T, point string, edits files) (fixture, error) {
		f, c := m.setUp(t)
		l := f.planned(c)
		if point == "" {
			point = allButLast(l)
		}
		if !f.killedAt(point, l, false) {
			t.Fatalf("%s was never reached", point)
		}
		f.write(edits)
		return f, f.Recover(t.Context(), 7, l)
	}
	t.Run("on other lines", func(t *testing.T) {
		f, err := crashed(t, "", files{"a": numbered("2", "task", "18", "mine"), "z": numbered("2", "mine"), "made/mine": file("m")})
		wantError(t, err, runner.Failed, "was rolled back\n")
		f.holds(m.before.with(files{"a": numbered("18", "mine"), "z": numbered("2", "mine"), "made/mine": file("m")}))
	})
	t.Run("on the task's lines", func(t *testing.T) {
		edits := files{"a": numbered("2", "mine"), "new": file("mine"), "deleted": file("mine")}
		f, err := crashed(t, "", edits)
		wantError(t, err, runner.Failed, "left as you have edited it since: a, deleted, new\n")
		f.holds(m.before.with(edits))
	})
	for _, point := range []string{"swap:13" /* the last */, "done", "end"} {
		t.Run("once whole, at "+point, func(t *testing.T) {
			edits := files{"a": numbered("2", "mine"), "new": file("mine"), "deleted": file("mine")}
			f, err := crashed(t, point, edits)
			f.must(err)
			f.holds(m.after.with(edits))
		})
	}
}

func TestApplyLeavesAnUnfinishedOneAlone(t *testing.T) {
	f, c := sweeping().setUp(t)
	l := f.planned(c)
	f.killedAt(allButLast(l), l, false)
	half := f.read()
	wantError(t, f.Apply(t.Context(), 7, l), runner.Failed, "was tried before")
	f.holds(half)
}

func TestRecoveryAfterTheTempFilesWereCleanedAway(t *testing.T) {
	t.Parallel()
	m := sweeping()
	f, c := m.setUp(t)
	l := f.planned(c)
	f.killedAt(allButLast(l), l, false)
	temps, _ := filepath.Glob(f.at(tempPrefix + "*"))
	for _, temp := range temps {
		f.must(os.RemoveAll(temp))
	}
	half := f.read()
	wantError(t, f.Recover(t.Context(), 7, l), runner.Failed, "not all of it")
	f.holds(half)
	f.approve(c)
	f.holds(m.after)
}
