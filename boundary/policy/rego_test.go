package policy_test

import (
	"strings"
	"testing"

	"agentgate/boundary/policy"
)

func withRego(yaml, rules string) policy.Source {
	s := source("rego: a.rego\n" + yaml)
	s.Files = map[string]string{"a.rego": "package agentgate\n" + rules}
	return s
}

func TestRegoSeesRequestTaskAndHistory(t *testing.T) {
	p := must(policy.Compile(withRego("exec: {deny: [rm *]}", `
ask contains "a push" if { input.request.program == "git"; input.request.args[0] == "push" }
ask contains "only asks" if input.request.program == "rm"
deny contains "no migrations" if { startswith(input.request.path, "db/"); input.task.name == "docs" }
deny contains "three refusals" if count([e | some e in input.history; e.decision == "denied"]) >= 3
deny contains "not as deployer" if { "deployer" in input.roles; input.request.kind == "command" }`), policy.Options{}))
	expect(t, p, "allow exec ls", "ask exec ls; env git -C a push", "deny exec rm x", "ask write db/a", "ask command ls")
	equal(t, p.ExecScript("git push").Rule, "rego: a push (agentgate.yaml)")
	expect(t, p.For(policy.Task{Name: "docs"}), "deny write db/a", "ask write a")
	no := policy.Event{Kind: "command", Subject: []string{"ls"}, Verdict: policy.Ask, Decision: "denied"}
	expect(t, p.For(policy.Task{History: []policy.Event{no, no}}), "allow exec ls")
	expect(t, p.For(policy.Task{History: []policy.Event{no, no, no}}), "deny exec ls", "deny command ls")
	expect(t, must(p.Tighten("deployer", "")), "deny command ls")
	expect(t, must(p.WithGrants([]string{"git *"})), "allow exec git push")
}

func TestNoGrantBeatsTheCeilingsRego(t *testing.T) {
	p := must(policy.Compile(policy.Source{}, policy.Options{Ceiling: withRego("", "ask := true")}))
	equal(t, p.GatesExec(), true)
	expect(t, must(p.WithGrants([]string{"*"})), "ask exec ls")
}

func TestRegoFailsClosed(t *testing.T) {
	for rules, want := range map[string]string{
		`deny if to_number(input.request.program) > 1`:                                                  "failed",
		"ask := input.request.program\nask := input.request.kind":                                       "failed",
		`ask := count(input.request.args)`:                                                              "not a set of reasons",
		`deny if { r := numbers.range(1, 5000); some a in r; some b in r; some c in r; a + b + c < 0 }`: "took longer",
	} {
		r := must(policy.Compile(withRego("", rules), policy.Options{})).ExecScript("ls")
		if r.Verdict != policy.Deny || !strings.Contains(r.Rule, want) {
			t.Errorf("%s: got %s by %s", rules, r.Verdict, r.Rule)
		}
	}
}

func TestInvalidRego(t *testing.T) {
	// None of these is evaluated: each is refused when it is compiled.
	for rules, want := range map[string]string{
		`deny if http.send({})`:                     "a.rego:2:9: undefined function http.send",
		`deny if net.lookup_ip_addr("")`:            "undefined function",
		`deny if opa.runtime().env.HOME`:            "undefined function",
		`deny if json.match_schema({}, {})`:         "undefined function",
		"deny if count({}) with count as http.send": "a.rego:2:",
		"\nallow := true":                           "a.rego:3:1: a Rego rule can only tighten",
		"denied := true":                            "agentgate.yaml:1:7: the Rego files have no deny or ask rule",
		"deny if {":                                 "a.rego:2:",
		"deny := " + strings.Repeat("[", 5000):      "a.rego:2:",
	} {
		_, err := policy.Compile(withRego("", rules), policy.Options{})
		refused(t, err, want)
	}
}
