package policy_test

import (
	"testing"
	"time"

	"agentgate/boundary/policy"
)

const notes = `
tools:
  notes:
    command: [memory, --fast]
    env: {FILE: /tmp/notes}
    allow: ["read_*", "*.list"]
    ask: ["create_*", read_secrets]
    deny: [create_user]
`

func TestOnlyListedToolsAreOffered(t *testing.T) {
	p := compile(notes)
	expect(t, p, "allow tool notes__read_graph", "allow tool notes__a.list", "allow tool notes__a_list", "ask tool notes__create_note",
		"ask tool notes__read_secrets", "deny tool notes__create_user", "deny tool notes__other", "deny tool other__read_graph")
	equal(t, p.ToolByName("notes__create_user").Rule, "tools.notes.deny: create_user (agentgate.yaml:8)")
	equal(t, p.ToolServers(), []policy.ToolServer{{Name: "notes", Command: []string{"memory", "--fast"}, Env: []string{"FILE=/tmp/notes"}, Timeout: 5 * time.Minute}})
	expect(t, compile(notes+"    default: ask"), "ask tool notes__other", "allow tool notes__read_graph")
	expect(t, must(p.Tighten("reader", "")), "ask tool notes__read_graph", "deny tool notes__other")
	expect(t, compile("version: 1"), "deny tool notes__read_graph")
	for _, subject := range []string{"notes", "notes__read_graph {", "notes__read_graph [1]", "notes__read_graph {} {}"} {
		_, err := p.Explain("tool", subject)
		refused(t, err)
	}
}

func TestRulesOnArguments(t *testing.T) {
	p := compile(`
tools:
  s:
    command: [s]
    default: allow
    arguments:
      "file_*": {path: ["docs/*", README.md]}
      push: {options.force: [false, null], refs.name: "topic-*"}
      any: {text: "*"}`)
	for subject, want := range map[string]policy.Verdict{
		`s__file_get {"path": "docs/a/b"}`:                                   policy.Allow,
		`s__file_get {"path": ["docs/a", "README.md"]}`:                      policy.Allow,
		`s__file_get {"path": ["docs/a", "b"]}`:                              policy.Deny,
		`s__file_get {"path": "docs/../.env"}`:                               policy.Deny,
		`s__file_get {"path": "README.md.bak"}`:                              policy.Deny,
		`s__file_get {"path": "docs/a", "PATH": ".env"}`:                     policy.Deny,
		`s__file_get {"path": {"docs/a": 1}}`:                                policy.Deny,
		`s__file_get {"path": []}`:                                           policy.Deny,
		`s__file_get`:                                                        policy.Deny,
		`s__other`:                                                           policy.Allow,
		`s__any {"text": "../a"}`:                                            policy.Allow,
		`s__push {"refs": [{"name": "topic-a"}]}`:                            policy.Allow,
		`s__push {"refs": [{"name": "topic-a"}, {"name": "main"}]}`:          policy.Deny,
		`s__push {"refs": "topic-a"}`:                                        policy.Deny,
		`s__push {"refs": {"name": "topic-a"}, "options": {"force": false}}`: policy.Allow,
		`s__push {"refs": {"name": "topic-a"}, "options": {"force": true}}`:  policy.Deny,
	} {
		if got := must(p.Explain("tool", subject)); got.Verdict != want {
			t.Errorf("%s: %s by %s, want %s", subject, got.Verdict, got.Rule, want)
		}
	}
}

func TestTheCeilingBoundsToolServers(t *testing.T) {
	const withKey = notes + "    credentials: [key]\ncredentials: {key: {from: {env: KEY}, env: KEY}}"
	const onHost = notes + "    sandbox: false\n"
	for _, c := range []struct {
		policy, ceiling string
		want            policy.Verdict
	}{
		{notes, "version: 1", policy.Allow},
		{notes, "tools: {}", policy.Deny},
		{notes, "tools: {other: {default: allow}}", policy.Deny},
		{notes, `tools: {"*": {default: ask}}`, policy.Ask},
		{notes, `tools: {notes: {default: allow}, "*": {deny: ["read_*"]}}`, policy.Deny},
		{notes, `tools: {notes: {default: allow, command: [memory], env: {FILE: "*"}}}`, policy.Deny},
		{notes, `tools: {notes: {default: allow, command: [memory, --fast]}}`, policy.Deny},
		{notes, `tools: {notes: {default: allow, command: [memory, --fast], env: {FILE: "*"}}}`, policy.Allow},
		{notes, "env: {}", policy.Deny},
		{notes + "    network: [a.example]", `tools: {"*": {default: allow, network: [b.example]}}`, policy.Deny},
		{notes + "    network: [a.example]", `tools: {"*": {default: allow, network: [a.example]}}`, policy.Allow},
		{withKey, "version: 1", policy.Allow},
		{withKey, "credentials: {}", policy.Deny},
		{withKey, `tools: {"*": {default: allow, credentials: []}}`, policy.Deny},
		{onHost, "version: 1", policy.Allow},
		{onHost, "commands: {default: deny}", policy.Deny},
		{onHost, `tools: {"*": {default: allow}}`, policy.Deny},
		{onHost, `tools: {notes: {default: allow, sandbox: false}}`, policy.Allow},
	} {
		p := must(policy.Compile(source(c.policy), under(c.ceiling)))
		if got := p.ToolByName("notes__read_graph"); got.Verdict != c.want {
			t.Errorf("under %s: %s by %s, want %s", c.ceiling, got.Verdict, got.Rule, c.want)
		}
		if started := len(p.ToolServers()) > 0; started == (len(p.Lint()) > 0) {
			t.Errorf("under %s: the servers are %v, and the warnings %v", c.ceiling, p.ToolServers(), p.Lint())
		}
	}
}

func TestGrantsAndRegoOnTools(t *testing.T) {
	const name = "notes__create_note"
	judge := func(p *policy.Policy, arguments string, granted ...string) [2]any {
		r, grantable := p.Tool(name, must(policy.ParseArguments([]byte(arguments))), granted)
		return [2]any{r.Verdict, grantable}
	}
	p := must(policy.Compile(withRego(notes, `
deny contains "too many" if { input.request.server == "notes"; input.request.tool == "create_note"; input.request.arguments.n > 10 }`), policy.Options{}))
	equal(t, judge(p, `{"n": 10}`), [2]any{policy.Ask, true})
	equal(t, judge(p, `{"n": 10}`, "notes__other"), [2]any{policy.Ask, true})
	equal(t, judge(p, `{"n": 10}`, name), [2]any{policy.Allow, false})
	equal(t, judge(p, `{"n": 11}`, name), [2]any{policy.Deny, false})
	equal(t, judge(must(policy.Compile(source(notes), under(`tools: {"*": {default: ask}}`))), "", name), [2]any{policy.Ask, false})
}

func TestInvalidTools(t *testing.T) {
	for text, want := range map[string]string{
		"a__b: {}":                           "not a valid name",
		"a_: {}":                             "not a valid name",
		"a.b: {}":                            "not a valid name",
		"a: {command: []}":                   "names no program",
		"a: {command: npx server}":           "takes a list",
		"a: {url: example.com}":              "not an http or https URL",
		`a: {url: "https://me:pw@a.test"}`:   "holds a login",
		`a: {url: "http://a", command: [a]}`: "has a url",
		`a: {allow: ["a, b"]}`:               "not a pattern",
		"a: {arguments: {b: {c: []}}}":       "needs an argument's name and its values",
		"a: {command: [a], sandbox: false, network: []}": "nothing would hold it",
		`a: {url: "http://*.test"}`:                      "does not name a host",
		"a: {alow: []}":                                  "unknown key",
	} {
		_, err := policy.Compile(source("tools: {"+text+"}"), policy.Options{})
		refused(t, err, want)
	}
}
