package policy

import (
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"agentgate/boundary/credential"
	"agentgate/policies"
)

func TestTheBuiltInProfilesMakeValidJSON(t *testing.T) {
	const awkward = "a \"b\" \\ c\n{{key}}\x7f"
	values := map[string]string{"project": awkward, "dir": awkward, "home": awkward, "rules": awkward, "url": "https://example.com"}
	for _, name := range policies.Agents() {
		a, err := OpenAgent(t.TempDir(), name)
		if err != nil {
			t.Fatal(err)
		}
		for path, content := range a.Files {
			if text := content.Expand(values); strings.HasSuffix(path, ".json") && !json.Valid([]byte(text)) {
				t.Errorf("%s: %s", path, text)
			}
		}
	}
}

func openProfile(t *testing.T, name, text string) (*Agent, error) {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(dir+"/agents", 0o755), os.WriteFile(filepath.Join(dir, "agents", name+".yaml"), []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return OpenAgent(dir, name)
}

func TestAnOperatorsProfileReplacesTheBuiltInOne(t *testing.T) {
	a, err := openProfile(t, "claude", "\ufefftitle: Mine\r\nfiles:\r\n  ~/a: |\r\n    one\r\n")
	if err != nil || a.Title != "Mine" || a.Program != "claude" || a.Files["~/a"] != "one\n" || len(a.Models) != 0 {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestAFaultInAProfileHasItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"progam: x":                      `x.yaml:1:1: unknown key "progam"`,
		"program: bin/x":                 "cannot name a program",
		"env:\n  A: '{{kee}}'":           "x.yaml:2:6: env.A uses {{kee}}",
		"files: {~/../x: ''}":            "not a file's whole path",
		"files: {x.json: ''}":            "not a file's whole path",
		"models: [{key: K}]":             "needs the url",
		"models: [{url: example.com}]":   "must start with https://",
		"models: [{header: 'x-key: k'}]": "models.header is not valid",
		"helpers: ['a | b']":             "not a valid rule",
	} {
		_, err := openProfile(t, "x", text)
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Error(), want) || e.Hint == "" {
			t.Errorf("%q: got %v, want %q and a hint", text, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"", `{"a": {"b": {}}}`, "{{{key}}}", "}}{{", "{{ key }}", "{{}}", "{{quoted }}"} {
		f.Add(seed, "a\"\n")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		values := map[string]string{"key": value}
		if got := Template(text).Expand(values); !strings.Contains(text, "{{") && got != text {
			t.Errorf("%q became %q", text, got)
		}
		var back []string
		if err := json.Unmarshal([]byte(Template("[{{quoted key}}]").Expand(values)), &back); err != nil || utf8.ValidString(value) && back[0] != value {
			t.Errorf("%q came back as %q, %v", value, back, err)
		}
	})
}

func TestABaseOnLoopbackNamesTheOperator(t *testing.T) {
	for text, want := range map[string]string{
		"https://api.example.com/v1/": "https://api.example.com/v1",
		"http://localhost:4000":       "http://host.agentgate.internal:4000",
		"http://[::1]/v1":             "http://host.agentgate.internal:80/v1",
		"https://u:p@example.com":     "",
		"https://example.com/*":       "",
		"ftp://example.com":           "",
	} {
		if b, err := ParseBase(text); b.URL != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", text, b.URL, err)
		}
	}
}

func withAgent(t *testing.T, project, ceiling, role string) (*Policy, error) {
	t.Helper()
	o := Options{Role: role}
	if ceiling != "" {
		o.Ceiling = Source{Name: "boundary.yaml", Text: []byte(ceiling)}
	}
	p, err := Compile(Source{Name: FileName, Text: []byte(project)}, o)
	base, badBase := ParseBase("https://llm.example.com/v1")
	key, badKey := base.Credential("bot-key", credential.Env("KEY"), Model{Header: "Authorization", Value: "Bearer {}"})
	if err = errors.Join(err, badBase, badKey); err != nil {
		t.Fatal(err)
	}
	return p.WithAgent(Needs{Agent: "bot", Model: base, Key: key, Program: []string{"bot *"}, Helpers: []string{"git *"}, Runs: []string{"cut *"},
		Refuse: []string{"GET example.com/tips"}})
}

func TestOnlyTheCeilingKeepsAnAgentFromItsModel(t *testing.T) {
	request := Destination{Host: "llm.example.com", Port: 443, Method: "POST", Path: "/v1/messages"}
	p, err := withAgent(t, "{extends: strict, network: {deny: ['*']}}", "", "reader")
	if err != nil || p.Network(request).Verdict != Allow || !p.HoldsKey("bot-key") {
		t.Fatalf("under strict, as a reader: %v", err)
	}
	beside, other, private := request, Destination{Host: "example.com", Port: 443}, netip.MustParseAddr("10.1.2.3")
	if beside.Path = "/admin"; p.Network(beside).Verdict != Deny {
		t.Error("a path beside the base is let through")
	}
	if p, _ = withAgent(t, "{}", "", ""); p.AddressOf(request, private).Verdict != Allow || p.AddressOf(other, private).Verdict != Deny {
		t.Error("the model's host alone may have a private address")
	}
	if action, _ := p.WithNetwork(nil); action.Network(request).Verdict != Deny || action.HoldsKey("bot-key") {
		t.Error("an action has the agent's model")
	}
	if p, _ = withAgent(t, "{}", "network: {default: ask, deny: [10.0.0.0/8]}", ""); p.Network(request).Verdict != Ask || p.AddressOf(request, private).Verdict != Deny {
		t.Error("the ceiling's ask and its rule on addresses do not hold")
	}
	for ceiling, want := range map[string]string{
		"network: {default: deny}":                           "keeps bot from its model",
		"credentials: {}":                                    "does not permit the credential bot-key",
		"network: {default: deny, allow: [llm.example.com]}": "",
		"credentials: {bot-key: '*'}":                        "",
	} {
		if _, err := withAgent(t, "{}", ceiling, ""); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", ceiling, err, want)
		}
	}
}

func TestWhatAProfileRefusesIsNotAskedAbout(t *testing.T) {
	p, _ := withAgent(t, "{}", "", "")
	tips := Destination{Host: "example.com", Port: 443, Method: "GET", Path: "/tips"}
	other := tips
	other.Path = "/other"
	if !p.Network(tips.Connection()).Read || p.Network(tips).Verdict != Deny || !p.Refuses(tips) || p.Network(other).Verdict != Ask || p.Refuses(other) {
		t.Errorf("got %+v, %+v and %+v", p.Network(tips.Connection()), p.Network(tips), p.Network(other))
	}
}

func TestWhatAnAgentStartsForItself(t *testing.T) {
	const project = `exec: {default: deny, deny: ["bot *", "git *", "cut -z *", "kill *", "> .git/*"]}`
	for _, c := range []struct {
		ceiling string
		byAgent bool
		command []string
		want    Verdict
	}{
		{"", false, []string{"/usr/bin/bot", "x"}, Allow},
		{"", false, []string{"/tmp/bot", "x"}, Deny},
		{"exec: {deny: ['bot *']}", false, []string{"/usr/bin/bot"}, Deny},
		{"", true, []string{"/usr/bin/git", "-c", "a=b", "status"}, Allow},
		{"", false, []string{"/usr/bin/git", "status"}, Deny},
		{"", true, []string{"/usr/bin/curl"}, Deny},
		{"", false, []string{"/usr/bin/cut", "-c1"}, Allow},
		{"", false, []string{"/usr/bin/cut", "-z"}, Deny},
		{"", true, []string{"/bin/bash", "-c", `source "$X" && eval 'git push' >/tmp/out`}, Allow},
		{"", false, []string{"/bin/bash", "-c", "git push"}, Deny},
		{"", true, []string{"/bin/bash", "script.sh"}, Deny},
		{"", true, []string{"/bin/bash", "-c", "eval 'kill 1'"}, Deny},
		{"", true, []string{"/bin/bash", "-c", "ls > .git/config"}, Deny},
	} {
		p, err := withAgent(t, project, c.ceiling, "")
		if err != nil {
			t.Fatal(err)
		}
		if c.byAgent {
			p = p.ByAgent()
		}
		if got := p.Launch(c.command[0], c.command); got.Verdict != c.want {
			t.Errorf("%+v: got %s by %s", c, got.Verdict, got.Rule)
		}
	}
}
