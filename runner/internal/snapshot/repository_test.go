package snapshot

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const commitOne = "git init -q; echo 1 >file; git add .; git commit -qm one\n"

func TestGitWorksInside(t *testing.T) {
	const library = "git init -q ../lib; (cd ../lib; echo l >lib; git add .; git commit -qm lib)\n"
	for _, c := range []struct{ name, setup, root, within string }{
		{name: "plain", setup: commitOne + "echo 2 >file; git stash -q"},
		{name: "packed and detached", setup: commitOne + "git gc -q; git checkout -q --detach"},
		{name: "sha256", setup: "git init -q --object-format=sha256\n" + commitOne},
		{name: "split index", setup: commitOne + "git update-index --split-index"},
		{name: "sparse", setup: "mkdir a b; touch a/a b/b\n" + commitOne + "git sparse-checkout set --sparse-index a"},
		{name: "in a merge", setup: commitOne + "git checkout -qb side; git rm -q file; git commit -qm gone; git checkout -q main; echo 2 >file; git commit -qam two; ! git merge side"},
		{name: "stale lock", setup: commitOne + "touch .git/refs/heads/main.lock"},
		{name: "linked worktree", setup: commitOne + "git worktree add -q ../linked -b side", root: "../linked"},
		{name: "worktree of a bare clone", setup: commitOne + "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../linked", root: "../linked"},
		{name: "worktree within", setup: commitOne + "git worktree add -q trees/side", within: "trees/side"},
		{name: "is a submodule", setup: commitOne + library + "git submodule -q add ../lib sub", root: "sub"},
		{name: "has a submodule", setup: commitOne + library + "git submodule -q add ../lib sub; git commit -qm sub", within: "sub"},
		{name: "nested", setup: commitOne + "mkdir in; cd in\n" + commitOne, within: "in"},
		{name: "alternates", setup: "mkdir ../a; cd ../a\n" + commitOne + "git clone -qs . ../b; git clone -qs ../b ../c", root: "../c"},
		{name: "shallow", setup: "mkdir ../a; cd ../a\n" + commitOne + "git commit -qm two --allow-empty; git clone -q --depth 1 file://$PWD ../c", root: "../c"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(c.setup)
			f.root = f.path(c.root)
			f.sh("echo staged >staged; git add staged; echo more >>staged; echo new >untracked")
			look := "git status -sb; git log --oneline; git diff; git stash list; git submodule status; cd ./" + c.within + "; git status -s; git log --oneline"
			want := f.sh(look)
			s := f.take("t1")
			f.equal(f.inside(s, look), want)
			f.equal(f.inside(s, "test -d .git; git fsck --no-dangling; git -c advice.sparseIndexExpanded=false commit -qam two; git log -1 --format='%an <%ae>'"), `Ada "L" Byron <ada@example.com>`)
			f.equal(fmt.Sprint(s.Notices), "[]")
		})
	}
}

func TestFirstCommitWithoutAName(t *testing.T) {
	f := newFixture(t)
	f.sh("git init -q; echo 1 >file; rm ~/.gitconfig")
	f.equal(f.inside(f.take("t1"), "git status -s; git add .; git commit -qm one; git log --format=%an"), "?? file\nagentgate")
}

func TestNoTokenGetsIn(t *testing.T) {
	f := newFixture(t)
	const plant = `
		git remote add origin https://me:TOKEN@example.com/a.git
		git config remote.origin.pushurl 'https://example.com/a.git?key=TOKEN'
		git config branch.main.remote https://TOKEN@example.com/a.git
		git config remote.https://TOKEN@example.com/a.promisor true
		git config http.extraheader 'Authorization: TOKEN'
		git config credential.helper '!echo TOKEN'
		git config url.https://TOKEN@example.com/.insteadOf gh:
		git config alias.x '!TOKEN'
		GIT_REFLOG_ACTION='pull https://TOKEN@example.com' git commit -q --allow-empty -m two
		d=$(git rev-parse --git-dir); mkdir -p "$d/hooks" "$d/git-crypt"
		for name in FETCH_HEAD hooks/pre-push git-crypt/key config.worktree; do echo '#TOKEN' >"$d/$name"; done
	`
	f.write(f.base+"/keys/pack/key", "TOKEN")
	f.write(f.home+"/work", "[user]\nemail = work@example.com\n[github]\ntoken = TOKEN\n[core]\nautocrlf = input\n")
	f.sh("git config --global include.path work; mkdir ../lib; cd ../lib\n" + commitOne)
	f.sh(commitOne + "git submodule -q add ../lib sub\n" + plant + "(cd sub; git remote rm origin" + plant + ")\nmkdir in; cd in\n" + commitOne + plant +
		"echo ../../../../keys >.git/objects/info/alternates")
	s := f.take("t1")
	f.equal(f.inside(s, "grep -rl TOKEN . || true"), "")
	f.equal(f.inside(s, "git remote get-url origin; git config user.email; git config core.autocrlf"), "https://example.com/a.git\nwork@example.com\ninput")

	f.take("t1")
	f.write(f.home+"/work", "[user]\nemail = moved@example.com\n")
	f.equal(f.inside(f.take("t1"), "git config user.email"), "moved@example.com")
}

func TestWithoutSecrets(t *testing.T) {
	for address, want := range map[string]string{
		"git@example.com:a/b.git":            "git@example.com:a/b.git",
		"ssh://git@example.com:22/a":         "ssh://git@example.com:22/a",
		"../a":                               "../a",
		"ssh://me:pass@example.com/a":        "ssh://example.com/a",
		"https://token@example.com/a":        "https://example.com/a",
		"https://me:p/a@ss@example.com/a#f":  "https://example.com/a",
		"https://me:p?ss@example.com/a":      "",
		"me:pass@example.com:a":              "",
		"ext::tool --token x":                "",
		"helper::https://example.com/?t=key": "",
	} {
		if got := withoutSecrets(address); got != want {
			t.Errorf("withoutSecrets(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestTrackedHiddenFilesAreNotDeleted(t *testing.T) {
	for _, index := range []string{"update-index --index-version 4", "update-index --split-index", "sparse-checkout set --sparse-index secrets in"} {
		f := newFixture(t)
		f.policy(`files: {never: ["secrets/**"]}`)
		f.sh("mkdir secrets; echo s >secrets/a; echo s >.env\n" + commitOne + "git " + index + "; mkdir in; cd in; echo s >.env\n" + commitOne)
		before := f.sh("cksum .git/index; ls .git")
		s := f.take("t1")
		f.wantNotice(s, ".env, secrets/a, in/.env", "git tracks")
		f.equal(f.inside(s, "git status -s; git -C in status -s; echo 2 >file; git commit -qam two; git ls-tree -r --name-only HEAD"), "?? in/\n.env\nfile\nsecrets/a")
		f.equal(f.sh("cksum .git/index; ls .git"), before)
	}
}

func TestHistoryFollowsNeverAndNotRead(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir src; touch src/a\n" + commitOne)
	f.policy(`files: {read: ["src/**"]}`)
	f.equal(f.inside(f.take("t1"), "ls -A; git status -s"), ".git\nsrc")
	for _, pattern := range []string{".git", ".git/**"} {
		f.policy(fmt.Sprintf("files: {never: [%q]}", pattern))
		f.equal(f.inside(f.take("t1"), "ls -A"), "file\nsrc")
	}
}

func TestGitFileCannotBringInAnotherRepository(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir ../other; cd ../other\n" + commitOne + "git worktree add -q \"$OLDPWD/linked\"")
	f.write("stray/.git", "gitdir: "+f.base+"/other/.git\n")
	s := f.take("t1")
	f.wantNotice(s, "stray/.git", "outside the project")
	f.equal(f.inside(s, "ls -A stray; git -C linked log --format=%s"), "one")
}

func TestUnchangedProjectStartsNoGit(t *testing.T) {
	f := newFixture(t)
	f.sh("echo s >.env\n" + commitOne + `mkdir ../bin; printf '#!/bin/sh\necho >>%s/../calls; exec %s "$@"' "$HOME" "$(command -v git)" >../bin/git; chmod +x ../bin/git`)
	f.options.Env = append(f.options.Env, "PATH="+f.base+"/bin:"+os.Getenv("PATH"))
	f.take("t1") // files written in this tick are not yet relied on
	s := f.take("t1")
	f.check(os.Remove(f.base + "/calls"))
	f.equal(f.take("t2").Dir, s.Dir)
	if _, err := os.Stat(f.base + "/calls"); err == nil {
		t.Error("git was started")
	}
}

func TestWithoutGitOrWithABrokenConfiguration(t *testing.T) {
	f := newFixture(t)
	f.sh(commitOne)
	f.write(f.home+"/.gitconfig", "[broken")
	f.wantNotice(f.take("t1"), "git may not work", "bad config")
	f.options.Env = []string{"PATH=/nowhere"}
	s := f.take("t1")
	f.equal(f.inside(s, "git status -s; git log --format=%s")+strings.Join(s.Notices, ""), "one")
}

func FuzzConfig(f *testing.F) {
	f.Add("file:a\x00user.name\nA\n[core]\x00file:a\x00remote.a\"].url\nb\x00")
	f.Fuzz(func(t *testing.T, listing string) {
		for line := range strings.Lines(string(generateConfig(parseConfig(listing), "me"))) {
			if !strings.HasPrefix(line, "\t") && !strings.HasSuffix(line, "]\n") {
				t.Errorf("a value made the line %q", line)
			}
		}
	})
}
