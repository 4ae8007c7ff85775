package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"agentgate/boundary/policy"
	"agentgate/policies"
)

func TestInvalidPolicies(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for _, c := range [][]string{
		{"version: 1\nfilez: {}", ":2:1:", `unknown key "filez"`, `did you mean "files"`},
		{"files:\n  nevr: []", ":2:3:", `"files.nevr"`, `did you mean "never"`},
		{"Limits: {}", `did you mean "limits"`},
		{"limits: {mem: 1GiB}", `did you mean "memory"`},
		{"roles:\n  a:\n    checks: {}", ":3:5:", "cannot be set for a role"},
		{"network: {allow: ['https://example.com']}", ":1:19:", "takes no scheme"},
		{"services: [http]", "not a port"},
		{"version: 2", ":1:10:", "version"},
		{"extends: strcit", ":1:10:", `did you mean "strict"`},
		{"extends: ../roles", "no preset"},
		{"- a", "a policy takes keys with values"},
		{"files:\n  never: .env", ":2:10:", "files.never takes a list"},
		{"files:\n  write:\n", ":2:3:", "takes a list, and has nothing", "[]"},
		{"files:\n  never:\n    - a\n    - \"[b\"", ":4:7:", "not a valid pattern"},
		{"files:\n  never:\n    - *.pem", ":3:7:", "alias", "quotes"},
		{"files:\n  never:\n    - !a", ":3:", "tag", "quotes"},
		{"files: {never: [“.env”]}", "U+201C"},
		{"exec: {deny: [rm\u00a0*]}", "U+00A0"},
		{"exec: {deny: [\"curl * | sh\"]}", ":1:15:", "shell syntax"},
		{"exec: {deny: [\"\"]}", "no program"},
		{"exec: {default: denny}", `did you mean "deny"`},
		{"commands: {allow: [ls]}", "no rule can allow a host command"},
		{"commands: {default: allow}", "no rule can allow a host command"},
		{"limits: {memory: 4096}", ":1:18:", "not a size"}, {"limits: {memory: 4 gigs}", "not a size"}, {"limits: {memory: 1KiB}", "at least 6MiB"},
		{"limits: {disk: 99999999TiB}", "not a size"}, {"limits: {disk: 0B}", "at least"}, {"limits:\n  disk: 1,5GiB", "not a size"},
		{"limits: {time: 10}", "not a length of time"}, {"expire: -1s", "not a length of time"},
		{"limits: {cpus: .nan}", "cannot be"}, {"limits: {cpus: 0}", "cannot be"}, {"limits: {processes: -1}", "whole number"},
		{"mounts: [sdk]", "full path"}, {"mounts: [~/a/../..]", "full path"},
		{"env: {A B: x}", "valid name"}, {"env: [A=1]", "takes keys"}, {`env: {A: "\0"}`, "NUL"},
		{"checks: {a: {auto: true}}", "no command"}, {"checks: {a: {run: x, auto: maybe}}", "cannot be"}, {"checks: {a/b: x}", "valid name"},
		{"sandbox: {apparmor: unconfined}", "turn a lock off"}, {"sandbox: {selinux: disable}", "not an SELinux label"}, {"sandbox: {seccomp: unconfined}", "no file"},
		{"skills: {a: {from: x}}", "digest"}, {"anomalies: {loop: kill}", "cannot be"},
		{"tests: [{read: a}]", "verdict to expect"}, {"tests: [{read: a, write: a, expect: ask}]", "two requests"},
		{"files: {}\nenv: {}\nfiles: {}", ":3:1:", "twice", "line 1"},
		{"env: {A: 1, \"A\": 2}", "twice"},
		{"version: 1\n---\nfiles: {}", ":3:1:", "second YAML document"},
		{"files:\n\tnever: []", ":2:1:", "a tab"},
		{"files: {never: [a", ":1:", "YAML"},
		{"env: {}\nfiles:\n  read: [a]\n  write: [a]\n never: [b]\nexec: {}", ":5:2:", "line up"},
		{"env: {}\nchecks:\n  a: \"open\n  b: x\n", ":3:6:", "YAML"},
		{"env: {}\nchecks:\n  a: echo a: b\n  b: x\n", ":3:12:", "quotes"},
		{"version:\u00a01\nenv: {}", ":1:9:", "no-break space"},
		{"```yaml\nenv: {}\n```", ":1:1:", "Markdown fence"},
		{"env: {}\nmounts: [*a]", ":2:", "no such anchor"},
		{"a: &a [*a]", "its own anchor"},
		{"exec:\n  deny:\n  - # a\n  ask: []", ":3:", "has nothing"},
		{"extends:", ":1:1:", "give it a value"},
		{bomb, "with aliases expanded"},
		{"env: {}\na: " + strings.Repeat("[", 10_100), ":2:", "nested"},
		{"a: " + strings.Repeat("[", 20) + strings.Repeat("]", 20), ":1:20:", "nested"},
		{strings.Repeat("- ", 1000), "nested"},
		{strings.Repeat("# padding\n", 30_000), "256KiB"},
	} {
		_, err := policy.Compile(source(c[0]), policy.Options{})
		refused(t, err, append(c[1:], "/p/agentgate.yaml:")...)
	}
	_, err := policy.Compile(policy.Source{}, under("\nchecks: {a: b}"))
	refused(t, err, "boundary.yaml:2:", "cannot have checks")
}

func FuzzCompile(f *testing.F) {
	for _, name := range policies.Presets() {
		text, _ := policies.Preset(name)
		f.Add(text)
	}
	f.Add(policies.Roles)
	f.Add("? a\n: &b |\n  c\nenv: {A: *b}\nmounts: [/a]\ntests: [{exec: a, expect: ask}]")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := policy.Compile(source(text), under("env: {}\nmounts: []\nskills: {}"))
		if err != nil {
			refused(t, err, "agentgate.yaml:")
			return
		}
		p.Lint()
		equal(t, must(policy.Thaw(p.Freeze())).Summary(), p.Summary())
	})
}
