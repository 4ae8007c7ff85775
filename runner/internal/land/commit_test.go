package land

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

func TestCommitHoldsEveryKindOfStep(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		m := sweeping()
		m.after["-odd \"name\"\n\xff"] = file("\x00")
		f := newRepository(t, m.before, "--object-format="+format)
		f.commit(f.change(m.before, m.after, m.renames...), "")
		f.holds(m.after)
		f.gitSays("", "diff-files")
		f.gitSays("", "status", "--porcelain")
		f.gitSays("Ada|Fix it|Agentgate-Task: t3\nAgentgate-Proposal: p7\nAgentgate-Digest: "+store.Sum(nil).String()+"\n\nAda|mine|\n",
			"log", "--format=%an|%s|%(trailers)")
		f.gitSays("", "fsck", "--strict", "--no-dangling", "--no-progress")
	}
}

func TestCommitLeavesOutTheOperatorsEdits(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"f": numbered(), "old": numbered(), "other": file("1\n")})
	f.write(files{"f": numbered("10", "staged"), "old": numbered("10", "staged"), "other": file("staged\n")})
	f.git("add", "-A")
	seen := files{"f": numbered("10", "staged", "18", "unstaged"), "old": numbered("10", "staged"), "other": file("staged\n"), "untracked": file("u")}
	f.write(seen)
	after := seen.with(files{"f": numbered("2", "task", "10", "staged", "18", "unstaged"), "new": seen["old"]})
	delete(after, "old")

	applied := f.commit(f.change(seen, after, "old", "new"), "")
	f.holds(after)
	f.gitSays(numbered("2", "task").data+numbered().data+"1\n", "show", "HEAD:f", "HEAD:new", "HEAD:other")
	f.gitSays(numbered("2", "task", "10", "staged").data, "show", ":f")
	f.gitSays("MM f\nM  new\nM  other\n?? untracked\n", "status", "--porcelain")

	f.undo(applied)
	f.holds(seen)
	f.gitSays(applied.Commit.New+"\n", "rev-parse", "HEAD")
}

func TestBranchTouchesNeitherWorkTreeNorIndex(t *testing.T) {
	t.Parallel()
	f := newRepository(t, one(numbered()))
	c := f.change(one(numbered("18", "uncommitted")), one(numbered("2", "task", "18", "uncommitted")))
	c.Origin.Commit = f.head()
	f.write(one(numbered("2", "later")))
	f.commitAll()
	index, _ := os.ReadFile(f.at(".git/index"))

	applied := f.commit(c, "fix/it")
	if now, _ := os.ReadFile(f.at(".git/index")); !bytes.Equal(now, index) {
		t.Error("the index was written")
	}
	f.holds(one(numbered("2", "later")))
	f.gitSays(numbered("2", "task").data, "show", "fix/it:f")
	f.gitSays(c.Origin.Commit+"\n", "rev-parse", "fix/it^")
	_, err := f.PlanUndo(t.Context(), applied)
	wantError(t, err, runner.Invalid, "hint: git branch -D fix/it")
}

func TestCommitWhereverHeadIs(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	c := f.change(nil, one(numbered()))
	_, err := f.PlanCommit(t.Context(), c, ask("main"))
	wantError(t, err, runner.Invalid, "exists already")
	f.commit(c, "side")
	f.holds(nil)
	f.commit(c, "")
	f.gitSays("Fix it\n", "log", "--format=%s", "side")
	f.gitSays("", "diff", "side", "main")
	f.gitSays("", "status", "--porcelain")

	first, linked := f.head(), f
	linked.Root = filepath.Join(t.TempDir(), "linked")
	f.git("worktree", "add", "-q", "--detach", linked.Root)
	linked.commit(f.change(one(numbered()), one(numbered("2", "task"))), "")
	linked.gitSays("", "status", "--porcelain")
	linked.gitSays(first+"\n", "rev-parse", "HEAD^")
	f.gitSays(first+"\n", "rev-parse", "HEAD")
}

func TestCommitFollowsGitsLineEnds(t *testing.T) {
	t.Parallel()
	crlf := func(n node) node { return file(strings.ReplaceAll(n.data, "\n", "\r\n")) }
	edited := numbered("2", "task")
	for _, attributes := range []string{"", "* text=auto eol=crlf\n"} {
		// Git took these two before it was told to convert, and so leaves them.
		f := newRepository(t, files{"kept": crlf(numbered()), "old": crlf(numbered("9", "old"))})
		if attributes == "" {
			f.git("config", "core.autocrlf", "true")
		}
		f.git("config", "core.safecrlf", "false")
		f.write(files{".gitattributes": file(attributes), "d/f": crlf(numbered())})
		f.commitAll()
		before := f.read()
		after := before.with(files{"d/f": crlf(edited), "kept": crlf(edited), "added": crlf(numbered("3", "new")), "new": before["old"]})
		delete(after, "old")

		f.commit(f.change(before, after, "old", "new"), "")
		f.holds(after)
		f.gitSays(edited.data+crlf(edited).data+numbered("3", "new").data+before["old"].data, "show", "HEAD:d/f", "HEAD:kept", "HEAD:added", "HEAD:new")
		f.gitSays("", "status", "--porcelain")
	}
}

func TestCommitRunsNoHookOrFilter(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"f": numbered(), "bystander": numbered()})
	ran := filepath.Join(t.TempDir(), "ran")
	script := file("#!/bin/sh\necho $0 >>'" + ran + "'\ncat\n").withMode(0o755)
	after := files{"f": numbered("2", "task"), "bystander": numbered(), ".gitattributes": file("* filter=tidy\n"), "tool": script}
	for _, hook := range []string{"pre-commit", "commit-msg", "post-commit", "reference-transaction", "post-index-change"} {
		after["hooks/"+hook] = script
	}
	before := f.read()
	for key, value := range map[string]string{"core.hooksPath": "hooks", "core.fsmonitor": "./tool", "filter.tidy.clean": "./tool", "filter.tidy.required": "true"} {
		f.git("config", key, value)
	}
	f.commit(f.change(before, after), "")
	f.gitSays(after["f"].data, "cat-file", "blob", "HEAD:f")

	_, err := f.PlanCommit(t.Context(), f.change(one(after["f"]), one(numbered())), ask(""))
	wantError(t, err, runner.Invalid, `f goes through git's filter "tidy"`)
	if names, err := os.ReadFile(ran); err == nil {
		t.Errorf("git ran %s", names)
	}
	if f.git("add", "-A", "--renormalize"); !fileExists(ran) {
		t.Error("git itself runs none of them either, so this shows nothing")
	}
}

func fileExists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func TestCommitRefuses(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"f": numbered(), "staged": numbered()})
	f.git("update-index", "--add", "--cacheinfo", "160000,"+f.head()+",module")
	f.git("commit", "-q", "-m", "module")
	f.git("branch", "taken/inner")
	f.git("init", "-q", "--template=", "nested")
	f.write(files{"staged": numbered("2", "staged")})
	f.git("add", "staged")
	head, status := f.head(), f.git("status", "--porcelain")

	refuses := func(c *store.Change, commit Commit, code runner.Code, text string) {
		t.Helper()
		c.Origin.Commit = head
		_, err := f.PlanCommit(t.Context(), c, commit)
		wantError(t, err, code, text)
	}
	fine := f.change(one(numbered()), one(numbered("2", "task")))
	for _, name := range []store.Text{"a..b", "-f", "HEAD", "a b", "a\nb", "a.lock", "@{-1}", "a\x00"} {
		refuses(fine, ask(name), runner.Invalid, "is not a valid branch name")
	}
	refuses(fine, ask("taken/inner"), runner.Invalid, "the branch taken/inner exists already")
	refuses(fine, ask("taken"), runner.Invalid, "beside taken/inner")
	refuses(fine, ask("main/x"), runner.Invalid, "beside main")
	refuses(f.change(one(numbered("2", "mine")), one(numbered("2", "task"))), ask(""), runner.Conflict, "builds on an edit of f:2")
	refuses(f.change(files{"u": numbered()}, files{"u": file("x")}), ask("b"), runner.Conflict, "it is not committed")
	refuses(f.change(files{"staged": numbered()}, files{"staged": numbered("2", "task")}), ask(""), runner.Conflict, "staged in git for staged:2")
	refuses(f.change(nil, files{"module/x": file("x")}), ask(""), runner.Invalid, "submodule or repository module")
	refuses(f.change(nil, files{"nested/x": file("x")}), ask(""), runner.Invalid, "submodule or repository nested")
	refuses(f.change(one(numbered()), one(numbered().withMode(0o600))), ask(""), runner.Invalid, "nothing for git to commit")

	nobody := ask("")
	nobody.Env = nobody.Env[:3]
	f.git("config", "user.useConfigOnly", "true")
	refuses(fine, nobody, runner.Failed, "git config --global user.name")
	f.gitSays(head+"\n", "rev-parse", "HEAD")
	f.gitSays(status, "status", "--porcelain")

	f.must(os.WriteFile(f.at(".git/MERGE_HEAD"), []byte(head+"\n"), 0o644))
	refuses(fine, ask(""), runner.Conflict, "in the middle of a merge")
	f = newFixture(t, nil)
	refuses(fine, ask(""), runner.Invalid, "is not a git repository")
}

func TestApplyRollsBackIfGitMovedOn(t *testing.T) {
	t.Parallel()
	lock := func(name string) func(fixture) {
		return func(f fixture) { f.must(os.WriteFile(f.at(".git/"+name+".lock"), nil, 0o644)) }
	}
	for want, interfere := range map[string]func(fixture){
		"main has just been moved":         func(f fixture) { f.git("commit", "-q", "--allow-empty", "-m", "later") },
		"main has just been moved or left": func(f fixture) { f.git("switch", "-q", "-c", "other") },
		"index.lock":                       lock("index"),
		"main.lock":                        lock("refs/heads/main"),
	} {
		f := newRepository(t, one(numbered()))
		l := f.plannedCommit(f.change(one(numbered()), one(numbered("2", "task"))), "")
		interfere(f)
		main := f.git("rev-parse", "main")
		if err := f.Apply(t.Context(), 7, l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		f.holds(one(numbered()))
		f.gitSays(main, "rev-parse", "main")
		f.gitSays("", "status", "--porcelain")
	}
}

func TestMessageCannotForgeTrailers(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	want := "Agentgate-Task: t3\nAgentgate-Proposal: p7\nAgentgate-Digest: " + store.Sum(nil).String() + "\n"
	for _, message := range []store.Text{
		"", "--amend", "Fix\n\nAgentgate-Task: t1", "Fix\r\n\r\nagentgate-task : t1\r\n---\r\n", "Fix\n\nSigned-off-by: Ada\n--- \nmore",
		"Fix\n\nReviewed-by: Ada\n# ------------------------ >8 ------------------------\n", "\x1b[2J\x00\xff\u202e",
	} {
		commit := ask("")
		commit.Message = message
		full := commit.fullMessage()
		f.write(files{"message": file(full)})
		f.gitSays(want, "interpret-trailers", "--parse", "message")
		if strings.Count(strings.ToLower(full), "\nagentgate-") != 3 || strings.ContainsAny(full, "\x1b\x00\r\u202e") || full[0] == '\n' {
			t.Errorf("%q became %q", message, full)
		}
	}
}
