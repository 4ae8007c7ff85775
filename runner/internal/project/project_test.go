package project

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

const commitOne = "git init -q -b main; echo 1 >file; git add .; git commit -qm one\n"

// scratch returns a folder that holds a home folder, and the operator's environment.
func scratch(t *testing.T) (dir string, env []string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/home", "GIT_CONFIG_NOSYSTEM=1"}
	sh(t, dir, env, `mkdir home; printf '[user]\nname=A\nemail=a@example.com\n[protocol "file"]\nallow=always\n' >home/.gitconfig`)
	return dir, env
}

func sh(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestFind(t *testing.T) {
	dir, env := scratch(t)
	sh(t, dir, env, "mkdir -p repo/a/b 'odd, name: x/in' home/plain home/own/in fake/.git fake/in; cd repo\n"+commitOne+`
		git worktree add -q ../linked; git submodule -q add "$PWD" sub; git init -q a/nested
		cd ..; git init -q 'odd, name: x'; git init -q home; git init -q home/own; ln -s repo/a alias`)
	t.Setenv("PATH", "")
	for start, want := range map[string]Project{
		"repo/a/b":        {"repo", "repo/.git", "repo/.git"},
		"repo/.git/refs":  {"repo", "repo/.git", "repo/.git"},
		"alias/b":         {"repo", "repo/.git", "repo/.git"},
		"linked":          {"linked", "repo/.git/worktrees/linked", "repo/.git"},
		"repo/sub":        {"repo/sub", "repo/.git/modules/sub", "repo/.git/modules/sub"},
		"repo/a/nested":   {"repo/a/nested", "repo/a/nested/.git", "repo/a/nested/.git"},
		"odd, name: x/in": {"odd, name: x", "odd, name: x/.git", "odd, name: x/.git"},
		"home/own/in":     {"home/own", "home/own/.git", "home/own/.git"},
		"home/plain":      {Root: "home/plain"},
		"fake/in":         {Root: "fake/in"},
	} {
		p, err := Find(dir+"/"+start, env)
		short := func(path string) string { return strings.TrimPrefix(path, dir+"/") }
		if got := (Project{short(p.Root), short(p.GitDir), short(p.CommonDir)}); err != nil || got != want {
			t.Errorf("Find(%s) = %v, %v; want %v", start, got, err, want)
		}
	}
}

func TestFindRefuses(t *testing.T) {
	dir, env := scratch(t)
	sh(t, dir, env, "ln -s home alias; touch file")
	for _, home := range []string{"/home", "/alias/"} {
		for start, why := range map[string]string{
			"/": "whole machine", dir: "contains your home", dir + "/home": "is your home", dir + "/alias": "is your home",
			dir + "/absent": "no such file", dir + "/file": "not a folder",
		} {
			_, err := Find(start, []string{"HOME=" + dir + home})
			if e := runner.AsError(err); e.Code != runner.Invalid || !strings.Contains(e.Error(), why) || e.Hint == "" {
				t.Errorf("Find(%s) gave %+v, want %q", start, e, why)
			}
		}
	}
}

func TestOrigin(t *testing.T) {
	dir, env := scratch(t)
	for _, step := range []struct{ script, root, branch string }{
		{"git init -q -b main repo", "repo", "main"},
		{"cd repo\n" + commitOne, "repo", "main"},
		{"cd repo; git checkout -qb a/b; git pack-refs --all", "repo", "a/b"},
		{"cd repo; git checkout -q --detach", "repo", ""},
		{"cd repo; git worktree add -q ../linked -b side", "linked", "side"},
		{"cd repo; git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias", "repo", "main"},
	} {
		sh(t, dir, env, step.script)
		want := store.Origin{Branch: store.Text(step.branch), Commit: sh(t, dir+"/"+step.root, env, "git rev-parse -q --verify HEAD || true")}
		if got, err := At(dir + "/" + step.root).Origin(t.Context()); err != nil || got != want {
			t.Errorf("after %q: %v, %v; want %v", step.script, got, err, want)
		}
	}
	if got, err := At(dir).Origin(t.Context()); err != nil || got != (store.Origin{}) {
		t.Errorf("outside git: %v, %v", got, err)
	}
}

func TestMoved(t *testing.T) {
	const diverge = commitOne + "git checkout -qb side; echo 2 >file; git commit -qam side; git checkout -q main; echo 3 >file; git commit -qam main\n"
	for _, c := range []struct{ before, after, want string }{
		{"", "git commit -qm more --allow-empty", ""},
		{"", "git checkout -q side", "started on branch main, and the project is now on branch side"},
		{"", "git checkout -q --detach", "now on a detached HEAD"},
		{"git checkout -q --detach", "git commit -qm more --allow-empty", ""},
		{"git checkout -q --detach", "git checkout -q --detach side", "now on a detached HEAD"},
		{"", "! git merge side", "a merge"},
		{"", "! git rebase side", "a rebase"},
		{"", "! git cherry-pick side", "a cherry-pick"},
		{"", "rm -rf .git", "no longer a git repository"},
	} {
		dir, env := scratch(t)
		sh(t, dir, env, diverge+c.before)
		origin, originErr := At(dir).Origin(t.Context())
		sh(t, dir, env, c.after)
		why, err := At(dir).Moved(t.Context(), origin)
		if err := errors.Join(originErr, err); err != nil || !strings.Contains(why, c.want) || (why == "") != (c.want == "") {
			t.Errorf("after %q: %q, %v; want %q", c.after, why, err, c.want)
		}
	}
}

func TestGitRunsNothingOfTheProject(t *testing.T) {
	dir, env := scratch(t)
	sh(t, dir, env, commitOne+`mkdir -p bin .git/hooks; printf '#!/bin/sh\ntouch ran; exit 1' >bin/git; chmod +x bin/git
		cp bin/git .git/hooks/pre-commit; git config core.fsmonitor "$PWD/bin/git"`)
	t.Setenv("GIT_DIR", "/stale")
	t.Setenv("GIT_AUTHOR_NAME", "Stale")
	t.Setenv("HOME", dir+"/home")
	hooked := append(env, "GIT_DIR=/other", "GIT_INDEX_FILE=/other/index", "GIT_AUTHOR_NAME=Given", "PATH="+dir+"/bin:bin:"+os.Getenv("PATH"))
	for _, env := range [][]string{nil, hooked} {
		if _, err := Output(At(dir).Git(t.Context(), env, "commit", "--allow-empty", "-m", "x")); err != nil {
			t.Fatal(err)
		}
	}
	if got := sh(t, dir, env, "test ! -e ran; git log -2 --format=%an"); got != "Given\nA" {
		t.Errorf("the authors are %q", got)
	}
	if _, err := Output(At(dir).Git(t.Context(), env, "show", "absent")); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("git's complaint is lost: %v", err)
	}
	if _, err := Output(At(dir).Git(t.Context(), []string{"PATH=/nowhere"}, "status")); !errors.Is(err, ErrNoGit) || runner.AsError(err).Hint == "" {
		t.Errorf("without git: %v", err)
	}
}
