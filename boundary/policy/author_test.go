package policy_test

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/boundary/policy"
)

func TestLint(t *testing.T) {
	// Each line with a comment should draw that warning, and no other line any.
	const text = `files:
  never:
    - "!.env.test" # no pattern comes before it
    - secrets
    - secrets/a # adds nothing
  write:
    - src/**
    - secrets/*.txt # files.never hides all of it
    - .netrc # files.never hides all of it
exec:
  default: ask
  allow:
    - git *
    - git push origin # overruled by exec.ask: git push *
    - git log * # adds nothing
    - curl -s * # (boundary.yaml:1)
  ask:
    - git push *
    - rm -r * # overruled by exec.deny: rm *
  deny: [rm *]
mounts:
  - /opt/a
  - /etc # not wholly permitted
env:
  A: x
  B: x # not permitted
roles:
  ci:
    exec:
      allow:
        - git log *
        - make * # overruled by exec.default: ask`
	lines := strings.Split(text, "\n")
	warnings := must(policy.Compile(source(text), under("{exec: {deny: [curl *]}, mounts: [/opt], env: {A: x}}"))).Lint()
	for _, w := range warnings {
		if _, want, ok := strings.Cut(lines[w.Line-1], " # "); !ok || !strings.Contains(w.Message, want) {
			t.Errorf("unexpected: %v", w)
		}
	}
	equal(t, len(warnings), strings.Count(text, " # "))
	refused(t, compile("exec: {allow: [ls]}").Lint()[0], ":1:16:", "no effect")
}

func TestExamples(t *testing.T) {
	results := must(compile("tests:\n- {write: a, role: reader, expect: deny}\n- {command: ls, expect: deny}").Test())
	equal(t, []bool{results[0].Passed(), results[1].Passed()}, []bool{true, false})
	equal(t, results[1].Line, 3)
	_, err := compile("tests:\n- {write: a, role: boss, expect: deny}").Test()
	refused(t, err, ":2:", "no role")
}

func TestSuggest(t *testing.T) {
	use := policy.Use{
		Execs:    [][]string{{"/usr/bin/go", "test", "./a"}, {"go", "test", "./b"}, {"sh", "-c", "cd a && git status; $X"}},
		Commands: [][]string{{"git", "push", "origin"}},
		Written:  []string{"README.md", "docs/a[1].md"},
	}
	for i := range 9 {
		use.Written = append(use.Written, fmt.Sprintf("src/gen/%d/a.go", i))
	}
	equal(t, string(policy.Suggest(use)), `version: 1
extends: default

files:
  write:
    - "/README.md"
    - "docs/a\\[1].md"
    - "src/gen"

exec:
  default: ask
  # No rule can cover "$X".
  allow:
    - "git status *"
    - "go test *"

commands:
  default: deny
  ask:
    - "git push *"
`)
}

func TestASuggestionCoversItsUse(t *testing.T) {
	word := rapid.StringOfN(rapid.SampledFrom([]rune("ab/ *[{!'\"\\$\n\t-é\u00a0")), 1, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		var use policy.Use
		for range rapid.IntRange(0, 12).Draw(t, "n") {
			args := append([]string{pick(t, "git", "rm", "ls", "./x", "/opt/a b")}, rapid.SliceOfN(word, 0, 3).Draw(t, "args")...)
			if !strings.Contains(strings.Join(args, ""), "\u00a0") {
				use.Execs, use.Commands = append(use.Execs, args), append(use.Commands, args)
			}
			if name := path.Clean(word.Draw(t, "path")); filepath.IsLocal(name) {
				use.Written = append(use.Written, name)
			}
		}
		text := string(policy.Suggest(use))
		p := compile(text)
		for _, args := range use.Execs {
			if p.Exec(args).Verdict != policy.Allow || p.Command(args).Verdict != policy.Ask {
				t.Fatalf("%q is not covered by\n%s", args, text)
			}
		}
		for _, name := range use.Written {
			if p.Write(name).Verdict != policy.Ask {
				t.Fatalf("%q is not covered by\n%s", name, text)
			}
		}
		if p.Exec([]string{"curl"}).Verdict == policy.Allow || p.Command([]string{"curl"}).Verdict != policy.Deny {
			t.Fatalf("too much is covered by\n%s", text)
		}
	})
}

func TestStarter(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"":                       {},
		"test=make test":         {"Makefile": "all:\r\ntest: all\r\n"},
		"test=pnpm run test":     {"package.json": "\ufeff" + `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": ""},
		"test=python3 -m pytest": {"pyproject.toml": "[tool.pytest]", "package.json": "{broken", "main.tf": "", "secrets/a": ""},
		"test=go test ./..., vet=go vet ./..., rust-test=cargo test --offline": {"go.mod": "", "Cargo.toml": ""},
	} {
		text, _ := policy.Starter(project(t, files))
		p := compile(string(text))
		var checks []string
		for _, c := range p.Checks() {
			checks = append(checks, c.Name+"="+c.Command[2])
		}
		equal(t, strings.Join(checks, ", "), want)
		holds(t, string(text), p)
		if _, ok := files["main.tf"]; ok {
			expect(t, p, "deny read secrets/a", "deny read a/terraform.tfstate", "deny command terraform destroy")
		}
	}
}
