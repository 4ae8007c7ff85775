package land

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"agentgate/store"
)

func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
	}
}

// newRepository returns a project on the branch main, with tree committed unless it is nil.
func newRepository(t *testing.T, tree files, initArgs ...string) fixture {
	f := newFixture(t, tree)
	f.Env = gitEnv()
	f.git(append([]string{"init", "-q", "--template=", "--initial-branch=main"}, initArgs...)...)
	if tree != nil {
		f.commitAll()
	}
	return f
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = f.Root, append(gitEnv(), "GIT_CEILING_DIRECTORIES="+f.at(".."))
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (f fixture) commitAll() {
	f.git("add", "-A")
	f.git("commit", "-q", "-m", "mine")
}

func (f fixture) head() string { return strings.TrimSpace(f.git("rev-parse", "HEAD")) }

func (f fixture) gitSays(want string, args ...string) {
	f.t.Helper()
	if got := f.git(args...); got != want {
		f.t.Fatalf("git %q:\ngot  %q\nwant %q", args, got, want)
	}
}

func ask(branch store.Text) Commit {
	return Commit{Branch: branch, Message: "Fix it", Task: 3, Proposal: 7, Digest: store.Sum(nil), Env: gitEnv()}
}

// plannedCommit plans as the supervisor does for --commit, or for --branch.
func (f fixture) plannedCommit(c *store.Change, branch store.Text) (l store.Landing) {
	f.t.Helper()
	if branch == "" {
		l = f.planned(c)
	}
	var err error
	l.Commit, err = f.PlanCommit(f.t.Context(), c, ask(branch))
	f.must(err)
	return l
}

func (f fixture) commit(c *store.Change, branch store.Text) store.Landing {
	f.t.Helper()
	l := f.plannedCommit(c, branch)
	f.must(f.Apply(f.t.Context(), 7, l))
	return l
}
