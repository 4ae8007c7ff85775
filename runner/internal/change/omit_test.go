package change_test

import (
	"strings"
	"testing"

	"agentgate/runner/internal/change"
	"agentgate/store"
)

func TestPolicyOmits(t *testing.T) {
	r := start(t, `files: {write: ["src/**"], never: ["src/secret", "absent"]}`, "mkdir src docs; seq 9 >docs/a; seq 20 40 >src/b; echo c >docs/c; echo d >d")
	r.task.sh("echo ok >src/ok; echo hidden >src/secret; echo D >d; touch -d 2001-01-01 docs/c; mkdir top")
	c := r.expect("added src/ok +1 -0", "policy d 1", "policy src/secret 1", "policy top/ 1")
	if rule := c.Omitted[1].Rule; !strings.Contains(string(rule), "src/secret") {
		t.Errorf("the rule is %q", rule)
	}
	if len(r.contents.held) != 1 {
		t.Errorf("%d contents were stored, want that of src/ok alone", len(r.contents.held))
	}
}

func TestPolicyOmitsBothSidesOfARename(t *testing.T) {
	r := start(t, `files: {write: ["src/**"]}`, "mkdir -p src/in docs; seq 9 >docs/a; seq 20 40 >src/in/b")
	r.task.sh("mv docs/a src/a; mv src/in/b docs/b; echo 41 >>docs/b; rmdir src/in")
	r.expect("policy docs/a 1", "policy docs/b 1", "policy src/a 1", "policy src/in/b 1")
}

func TestGitAndSpecialFilesAreOmitted(t *testing.T) {
	r := start(t, "", "echo a >a;"+repository)
	r.task.sh(`mkdir -p .git/hooks sub/.git .GIT deep/er; echo x >.git/hooks/pre-commit; echo x >sub/.git/config; echo x >sub/.git/HEAD
		echo x >.GIT/config; echo x >deep/er/.Git; echo kept >sub/.gitkeep; rm a; mkfifo a pipe`)
	r.expect("added sub/.gitkeep +1 -0", "git .GIT/ 1", "special a 1", "git deep/er/.Git 1", "special pipe 1", "git sub/.git/ 2")
	equal(t, "the files read", r.overlay.opened, []store.Text{"sub/.gitkeep"})

	r.task.sh("rm -rf .git .GIT sub deep a pipe; echo a >a")
	r.expect()
}

func TestIgnoredFilesAreNamedUntilTaken(t *testing.T) {
	r := start(t, "", `printf 'out/\n*.log\n' >.gitignore; mkdir -p out/old tmp; echo 1 >out/old/f; echo t >tmp/t.log; echo k >kept.log
		git init -q --template=; git add -f kept.log .gitignore`)
	r.task.sh("rm -r out/old tmp; mkdir -p out/a/b; echo 2 >out/a/b/g; echo 3 >out/h; echo x >x.log; echo K >kept.log")
	r.expect("modified kept.log +1 -1", "ignored out/ 3", "ignored tmp/t.log 1", "ignored x.log 1")
	for _, p := range r.overlay.opened {
		if p != "kept.log" {
			t.Errorf("%s was read", p)
		}
	}

	c := r.request(change.Options{Ignored: []store.Text{"out/a/", "./x.log"}}).Change
	equal(t, "the change", outline(c), []string{"modified kept.log +1 -1", "added out/a/b/g +1 -0", "added x.log +1 -0", "ignored out/ 2", "ignored tmp/t.log 1"})
	r.approve(c)
	r.task.sh("echo y >>x.log")
	r.expect("modified x.log +1 -0", "ignored out/ 2", "ignored tmp/t.log 1")
}

func TestManyOmissionsAreRolledUp(t *testing.T) {
	r := start(t, `files: {write: ["src/**"]}`, "")
	r.task.sh("mkdir -p a/b c; touch top; cd a/b; touch $(seq 90); cd ../../c; touch $(seq 20)")
	r.expect("policy a/b/ 90", "policy c/1 1", "policy c/10 1", "policy c/11 1", "policy c/12 1", "policy c/13 1", "policy c/14 1", "policy c/15 1",
		"policy c/16 1", "policy c/17 1", "policy c/18 1", "policy c/19 1", "policy c/2 1", "policy c/20 1", "policy c/3 1", "policy c/4 1",
		"policy c/5 1", "policy c/6 1", "policy c/7 1", "policy c/8 1", "policy c/9 1", "policy top 1")
	r.task.sh("touch $(seq 100)")
	r.expect("policy ./ 211")
}

func TestNotices(t *testing.T) {
	c := &store.Change{
		Omitted: []store.Omission{
			{Path: "a\nb", Why: store.OmittedSpecial, Count: 1},
			{Path: "docs/x", Why: store.OmittedPolicy, Rule: "files.write", Count: 1},
			{Path: "node_modules/", Why: store.OmittedIgnored, Count: 900},
		},
	}
	for _, name := range []store.Text{"o1", "o2", "o3", "o4", "o5", "o6"} {
		c.Omitted = append(c.Omitted, store.Omission{Path: name, Why: store.OmittedIgnored, Count: 1})
	}
	equal(t, "the notices", change.Notices(c), []store.Text{
		`Not proposed, as a FIFO, socket, device or folder nested too deep cannot be applied: "a\nb".`,
		"Not proposed, as the policy forbids it (files.write): docs/x.",
		"Not proposed, as git ignores it: node_modules/ (900 paths), o1, o2, o3, o4, and 2 more.",
	})
}
