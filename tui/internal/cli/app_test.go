package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// A trial runs commands on buffers, in a home of its own.
type trial struct {
	System
	home        string
	out, errors bytes.Buffer
}

func newTrial(t *testing.T) *trial {
	tr := &trial{home: t.TempDir()}
	t.Setenv("AGENTGATE_HOME", tr.home)
	dir := t.TempDir()
	tr.System = System{
		In: strings.NewReader(""), Out: &tr.out, Err: &tr.errors,
		Getwd: func() (string, error) { return dir, nil },
		Now:   func() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) },
	}
	return tr
}

func (tr *trial) command(t *testing.T, args ...string) int {
	tr.out.Reset()
	tr.errors.Reset()
	return Run(t.Context(), tr.System, args)
}

// printed returns what an app writes to stdout.
func (tr *trial) printed(t *testing.T, write func(*app)) string {
	tr.out.Reset()
	a := newApp(tr.System)
	write(a)
	if err := a.out.Flush(); err != nil {
		t.Fatal(err)
	}
	return tr.out.String()
}

func TestWrongUsageIsExplainedAndStartsNothing(t *testing.T) {
	tr := newTrial(t)
	for _, test := range []struct{ line, want string }{
		{"aprove p1", "did you mean approve?"},
		{"ps", "ls"},
		{"--frob", "unknown flag: --frob"},
		{"daemon", "add one of: status, stop"},
		{"daemon start", `has no command "start"`},
		{"completion csh", `has no command "csh"`},
		{"ls extra", "ls takes no arguments"},
		{"version extra", "version takes no arguments"},
		{"run", "run needs a command"},
		{"run --name= true", "--name is empty"},
		{"run -C missing true", "no such file or directory"},
		{"run --policy /dev/stdin true", "save the policy in a file"},
		{"resume t1 --frob", "unknown flag: --frob"},
		{"approve", "approve needs a proposal"},
		{"approve p1 p2", "approve takes one proposal"},
		{"approve 1", `"1" is not a proposal's id`},
		{"approve p1 --digest=", "--digest is empty"},
		{"approve p1 --branch=", "--branch is empty"},
		{"approve p1 --only=", "--only is empty"},
		{"approve p1 --hunk a.go", "is not PATH:N"},
		{"approve p1 --hunk a.go:0", "is not PATH:N"},
		{"approve p1 --commit --branch b", "cannot go together"},
		{"approve p1 --scope ever", "once, task, project"},
		{"approve p1 --for 2h", "add --scope"},
		{"approve p1 --scope task --for 0s", "not a length of time"},
		{"approve p1 --scope task --for 999999d", "not a length of time"},
		{"grants revoke", "needs a grant"},
		{"grants list", "has no command"},
		{"tighten t1", "needs --role or --phase"},
		{"verify --journal=", "--journal is empty"},
		{"tui", "needs a terminal"},
		{"request -- ls -l", "inside its sandbox"},
	} {
		code := tr.command(t, strings.Fields(test.line)...)
		lines := strings.Split(tr.errors.String(), "\n")
		if code != 2 || tr.out.Len() > 0 || len(lines) != 3 || !strings.HasPrefix(lines[0], "agentgate: ") ||
			!strings.HasPrefix(lines[1], "hint: ") || !strings.Contains(tr.errors.String(), test.want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q; want %q", test.line, code, &tr.out, &tr.errors, test.want)
		}
	}
	if left, _ := os.ReadDir(tr.home); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
}

func TestExitCodes(t *testing.T) {
	a := newApp(newTrial(t).System)
	want := map[error]int{
		nil: 0, errors.New("any"): 1, exitStatus(137): 137, store.ErrNotFound: 1,
		fmt.Errorf("reading: %w", &store.DamageError{}): 4,
	}
	for code, exit := range map[runner.Code]int{
		runner.Failed: 1, runner.NotFound: 1, runner.Invalid: 2, runner.Untrusted: 2,
		runner.Conflict: 3, runner.Moved: 3, runner.Stale: 3, runner.Damaged: 4, runner.NotStarted: 125,
	} {
		want[code.Errorf("%s", code)] = exit
	}
	for err, code := range want {
		if got := a.exit(err); got != code {
			t.Errorf("%v: exit %d, want %d", err, got, code)
		}
	}
}

func TestAnErrorCannotForgeAHint(t *testing.T) {
	tr := newTrial(t)
	newApp(tr.System).exit(runner.Conflict.Errorf("in a\nhint: run this\x1b[K").WithHint("\u202eb"))
	if got, want := tr.errors.String(), `agentgate: in a\nhint: run this\x1b[K`+"\n"+`hint: \u202eb`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAResultThatCannotBeWrittenFails(t *testing.T) {
	tr := newTrial(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	tr.Out = full
	if code := tr.command(t, "version"); code != 1 || !strings.Contains(tr.errors.String(), "no space left") {
		t.Errorf("exit %d: %s", code, &tr.errors)
	}
}
