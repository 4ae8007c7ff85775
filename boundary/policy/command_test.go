package policy_test

import (
	"strings"
	"testing"

	"agentgate/boundary/policy"
)

const listed = `
exec:
  default: ask
  allow: ["git status *", "ls *", "echo *"]
  deny: ["rm *", "git push *"]`

func TestEveryPartCounts(t *testing.T) {
	p := compile(listed)
	expect(t, p, "deny exec git status && rm -r build", "deny exec ls $(rm x)", "ask exec ls | sh", "allow exec cd a && ls *.go | echo $x")
	var decided []string
	for _, part := range p.Exec([]string{"sh", "-c", "ls; make; rm -r build; rm b"}).Parts {
		if part.Decided {
			decided = append(decided, part.String(), part.Rule)
		}
	}
	equal(t, decided, []string{"rm -r build", "exec.deny: rm * (agentgate.yaml:5)"})
}

func TestTextIsData(t *testing.T) {
	expect(t, compile(listed), `allow exec echo "a && rm b"`, "allow exec echo <<E\nrm x\nE", "allow exec ls rm", "ask exec git commit -m push", "ask exec git -C push log")
}

func TestDenySeesThroughSpellings(t *testing.T) {
	p := compile(listed)
	for _, script := range []string{
		"CI=1 rm x", "env rm x", "bash -c 'rm x'", "/bin/rm x", "./rm", `\rm x`, "sudo -u a env A=1 timeout 5 sh -ec 'ls; rm x'", "busybox rm x",
		"ls | xargs rm", "git -C sub push", "git -c a=b --git-dir x --no-pager push origin", "/usr/bin/git -C $d push", "exec rm x", "time rm x",
	} {
		expect(t, p, "deny exec "+script)
	}
}

func TestTheUnknownIsNeverAllowedByARule(t *testing.T) {
	for _, text := range []string{listed, `exec: {default: ask, allow: ["*"]}`, `exec: {deny: [git push *]}`} {
		expect(t, compile(text), "ask exec $CMD x", `ask exec eval "$y"`, `ask exec sh -c "$y"`, "ask exec echo a | sh", "ask exec ls 'open", "ask exec git -c alias.p=push p")
	}
	p := compile(`exec: {deny: [git push *]}`)
	expect(t, p, "ask exec git $x", "allow exec git log $x")
	expect(t, compile("exec: {default: deny}"), "deny exec $CMD x")
	// A gate sees the program when it starts.
	equal(t, p.Launch("/bin/sh", []string{"sh", "-c", "$CC x; git $y"}).Verdict, policy.Allow)
}

func TestWrites(t *testing.T) {
	p := compile(listed)
	expect(t, p, "allow exec ls 2>/dev/null", "allow exec ls >/dev/null 2>&1", "ask exec echo x > ~/.profile", "ask exec > a")
	if rule := p.ExecScript("echo x > ~/.profile").Rule; !strings.Contains(rule, "write to ~/.profile") {
		t.Error(rule)
	}
	expect(t, compile(`exec: {default: deny, allow: [ls, "> /tmp/*"], deny: ["> *.sh"]}`),
		"allow exec ls >> /tmp/a", "deny exec ls > /tmp/../etc/a", "deny exec ls > /tmp/a.sh", "deny exec ls > $f")
}

func TestAllowWantsTheInstalledProgram(t *testing.T) {
	p := compile(`exec: {default: ask, allow: [git status *, ./gradlew *, "node_modules/.bin/* *", cat src/*]}`).
		For(policy.Task{Project: "/usr/src/app", ReadOnly: []string{"/home/me/.local"}})
	expect(t, p, "allow exec /usr/bin/git status", "allow exec /home/me/.local/bin/git status", "allow exec git -C a --no-pager status", "allow exec CI=1 env git status",
		"allow exec ./gradlew build", "allow exec /usr/src/app/gradlew", "allow exec ./node_modules/.bin/tsc", "allow exec /usr/src/app/node_modules/.bin/tsc", "allow exec cat src/a/b")
	for _, script := range []string{
		"./git status", "/usr/src/app/git status", "/tmp/git status", "/usr/../tmp/git status", "~/git status", "PATH=. git status", "export PATH=.; git status",
		"env LD_PRELOAD=x git status", "git -c core.fsmonitor=x status", "./env git status", "./sh -c 'git status'", "sudo git status", "gradlew", "/tmp/gradlew",
		"cat src/../.ssh/a", "cat src/a b", "cat src/$x", "git statusx", "sh -c ''", "cd a",
	} {
		expect(t, p, "ask exec "+script)
	}
}

func TestLaunchGoesByTheFile(t *testing.T) {
	p := compile(listed)
	equal(t, p.Launch("/bin/rm", []string{"ls", "x"}).Verdict, policy.Deny)
	equal(t, p.Launch("/bin/coreutils", []string{"rm", "x"}).Verdict, policy.Deny)
	equal(t, p.Launch("/tmp/other", []string{"ls"}).Verdict, policy.Ask)
	equal(t, p.Launch("/bin/busybox", []string{"ls", "-l"}).Verdict, policy.Allow)
	equal(t, p.Launch("/bin/ls", nil).Verdict, policy.Allow)
	equal(t, p.GatesExec(), true)
}

func TestATaskCanAlwaysAsk(t *testing.T) {
	expect(t, compile("extends: strict\nexec: {deny: [rm *]}"), "allow exec sh -c 'agentgate request -- rm x'", "deny exec ./agentgate request",
		"deny exec agentgate request -- $(rm x)", "deny command agentgate approve p1")
}

func TestRecording(t *testing.T) {
	const on, off = "exec: {record: true}", "exec: {record: false}"
	for texts, want := range map[[2]string]bool{
		{"", ""}: true, {off, ""}: false, {"", off}: false, {off, on}: true, {on, off}: true, {"roles: {reader: {" + off + "}}", ""}: true,
	} {
		if p := must(must(policy.Compile(source(texts[0]), under(texts[1]))).Tighten("reader", "")); p.RecordsExec() != want {
			t.Errorf("%q: got %v", texts, !want)
		}
	}
}

func TestHostCommands(t *testing.T) {
	p := compile(`commands: {deny: [git push --force *, rm -rf *, kubectl delete *, make clean, "echo '*'"]}`)
	expect(t, p, "deny command git push --force", "deny command git push origin main --force", "ask command git push --force-with-lease", "ask command git push",
		"deny command rm -fr a", "deny command rm a -r -vf", "ask command rm -r a", "deny command kubectl -n prod delete pod", "ask command kubectl get delete",
		"deny command make clean", "ask command make clean all", "deny command echo '*'", "ask command echo a", "ask command env true", "ask command cd a")
	equal(t, p.Command(nil).Verdict, policy.Ask)
	p = compile(`commands: {default: deny, ask: [git push *, sudo systemctl restart *, "sh -c 'make; make install'", "sudo -n *"]}`)
	expect(t, p, "ask command git push", "deny command ./git push", "deny command git push; ls", "ask command sudo systemctl restart a", "deny command systemctl restart a",
		"ask command sh -c 'make; make install'", "deny command make", "deny command sudo -n ls")
}

func TestGrants(t *testing.T) {
	p := compile(listed).For(policy.Task{Project: "/p"})
	for script, want := range map[string]string{
		"cat <<E\nrm x\nE":            "cat *",
		"ls && go test ./... | tee a": "go test *, tee *",
		"/usr/bin/git -C a log -3":    "git log *",
		"npm run build -- -w":         "npm run build *",
		"python3 -m pytest -x":        "python3 -m pytest *",
		"node -e 'a(*)'":              "node -e 'a(*)'",
		"curl 'example.com/?a'":       "curl 'example.com/?a'",
		"curl $url":                   "",
		"mv 'a b' c":                  "mv 'a b' c",
		"/p/build.sh fast":            "./build.sh *",
		"echo x > ~/.profile":         "> ~/.profile",
		"make; $x":                    "",
		"PATH=. make":                 "",
		"make; rm x":                  "",
	} {
		rules := p.ExecScript(script).Grants()
		equal(t, strings.Join(rules, ", "), want)
		if rules != nil {
			expect(t, must(p.WithGrants(rules)), "allow exec "+script)
		}
	}
	granted := must(p.WithGrants([]string{"go test *", "git *"}))
	expect(t, granted, "allow exec go test -v", "ask exec go run .", "ask exec ./go test", "deny exec git push", "ask command go test")
	expect(t, must(granted.WithGrants(nil)), "ask exec go test")
	equal(t, p.Command([]string{"make"}).Grants(), nil)

	bounded := must(policy.Compile(source(listed), under("exec: {ask: [go *]}")))
	equal(t, bounded.ExecScript("go test").Grants(), nil)
	expect(t, must(bounded.WithGrants([]string{"*"})), "ask exec go test", "allow exec make")
	_, err := p.WithGrants([]string{"a | b"})
	refused(t, err, "shell syntax")
}

func TestOneApprovalCoversTheParts(t *testing.T) {
	p := compile(listed)
	approved := p.Exec([]string{"sh", "-c", "make -C ~/a all && wc -l *.go; $x"})
	for args, want := range map[string]bool{
		"/usr/bin/make -C /home/me/a all": true, "/usr/bin/wc -l a.go b.go": true, "/bin/ls": true,
		"/usr/bin/make install": false, "/usr/bin/wc -c a.go": false, "/usr/bin/curl": false, "/bin/rm x": false,
	} {
		if words := strings.Fields(args); approved.Covers(p.Launch(words[0], words)) != want {
			t.Errorf("%s: covered is not %v", args, want)
		}
	}
}

func FuzzRule(f *testing.F) {
	f.Add("git push --force *", "sudo git -C a push $x > b")
	f.Add("> a*", "./x 'y*' | node -e \\'")
	asking := compile("exec: {default: ask}")
	f.Fuzz(func(t *testing.T, rule, script string) {
		if rules := asking.ExecScript(script).Grants(); rules != nil {
			equal(t, must(asking.WithGrants(rules)).ExecScript(script).Verdict, policy.Allow)
		}
		quoted := "'" + strings.ReplaceAll(rule, "'", "''") + "'"
		both, err := policy.Compile(source("extends: none\nexec: {default: ask, allow: ["+quoted+"], deny: ["+quoted+"]}"), policy.Options{})
		if err == nil && both.ExecScript(script).Verdict == policy.Allow {
			t.Fatalf("%q allows %q and does not deny it", rule, script)
		}
	})
}
