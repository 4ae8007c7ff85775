package policy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/boundary/credential"
	"agentgate/boundary/policy"
)

const withSecrets = `
commands: {default: deny, deny: ["psql -c 'drop database *'"]}
credentials:
  api: {from: {env: KEY}, send: {to: api.example.com/v1/**}, env: KEY}
  db: {from: {command: [pass, db]}, env: PGPASSWORD}
actions:
  migrate: {command: "psql *", network: ["host.agentgate.internal:5432"], credentials: [db]}
  release: {command: [./release, make release], credentials: [api]}
`

func TestWhichCommandsAreActions(t *testing.T) {
	p := compile(withSecrets)
	for command, want := range map[string]string{
		"psql -f a.sql":           "migrate ask",
		"./release":               "release ask",
		"make release":            "release ask",
		"make release x":          " deny",
		"./psql":                  " deny",
		"sh -c psql":              " deny",
		"env PGHOST=x psql":       " deny",
		"psql|-c|drop database *": "migrate deny",
	} {
		args := strings.Fields(command)
		if strings.Contains(command, "|") {
			args = strings.Split(command, "|")
		}
		a, _ := p.Action(args)
		if got := a.Name + " " + string(p.Command(args).Verdict); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	equal(t, must(p.Explain("command", "psql -f a.sql")).Rule, "actions.migrate.command: psql * (agentgate.yaml:7)")
	equal(t, must(p.Explain("command", "psql; rm x")).Verdict, policy.Deny)
	equal(t, must(p.Tighten("reader", "")).Command([]string{"psql"}).Verdict, policy.Deny)
}

// secretsOf lists what is left of withSecrets. A ! marks a sealed credential.
func secretsOf(p *policy.Policy) string {
	var left []string
	for _, spec := range p.Credentials() {
		left = append(left, spec.Name+map[bool]string{true: "!"}[spec.Sealed])
	}
	for _, command := range []string{"psql", "./release"} {
		if p.Command([]string{command}).Verdict == policy.Ask {
			left = append(left, command)
		}
	}
	return strings.Join(left, " ")
}

func TestTheCeilingBoundsCredentialsAndActions(t *testing.T) {
	for ceiling, want := range map[string]string{
		"version: 1":                "api db psql ./release",
		"credentials: {}":           "",
		"actions: {}":               "api db",
		"commands: {default: deny}": "api ./release",
		`{commands: {default: deny}, credentials: {db: "*"}}`:                          "db psql",
		"credentials: {api: {from: {env: KEY}, send: {to: api.example.com}}}":          "api! ./release",
		"credentials: {api: {from: {env: OTHER}, send: {to: api.example.com}}}":        "",
		"credentials: {api: {from: {env: KEY}, send: {to: b.example.com}}}":            "",
		"credentials: {api: {from: {env: KEY}, env: KEY}}":                             "",
		`actions: {migrate: "*"}`:                                                      "api db psql",
		`actions: {migrate: {command: "psql *", credentials: [db]}}`:                   "api db",
		`actions: {release: {command: ["./release *", "make *"], credentials: [api]}}`: "api db ./release",
	} {
		p := must(policy.Thaw(must(policy.Compile(source(withSecrets), under(ceiling))).Freeze()))
		if got := secretsOf(p); got != want {
			t.Errorf("under %s: got %q, want %q", ceiling, got, want)
		}
	}
}

func TestNoLayerAddsACredentialOrAnAction(t *testing.T) {
	layer := func(t *rapid.T) object {
		spec := func() any {
			return pick[any](t, "*", object{"from": object{"env": pick(t, "A", "B")}, "send": object{"to": pick(t, "a.example.com", "*.example.com", "GET a.example.com")}})
		}
		action := pick[any](t, "*", object{"command": pick(t, "psql", "psql *"), "network": some(t, "a.example.com", "b.example.com")})
		return sparse(t, object{"credentials": sparse(t, object{"a": spec(), "b": spec()}, "a b"), "actions": sparse(t, object{"x": action}, "x")}, "credentials actions")
	}
	rapid.Check(t, func(t *rapid.T) {
		project, top := layer(t), layer(t)
		project["roles"], project["commands"] = object{"r": layer(t)}, object{"default": "deny"}
		text := func(o object) string { return string(must(json.Marshal(o))) }
		bounded := must(policy.Compile(source(text(project)), under(text(top))))
		tight, ceiling := must(bounded.Tighten("r", "")), compile(text(top))
		for _, spec := range tight.Credentials() {
			listed, bounds := top["credentials"].(object)
			most, pinned := ceiling.Credential(spec.Name)
			if _, had := bounded.Credential(spec.Name); !had || bounds && listed[spec.Name] == nil || pinned && (spec.From != most.From || !spec.Send.Within(most.Send) || !spec.Sealed) {
				t.Fatalf("%s is held", spec)
			}
		}
		if args := []string{"psql", "-f"}; tight.Command(args).Verdict != policy.Deny {
			listed, bounds := top["actions"].(object)
			got, _ := tight.Action(args)
			most, matches := ceiling.Action(args)
			wider := !matches || strings.Contains(fmt.Sprint(got.Network), "b.") && !strings.Contains(fmt.Sprint(most.Network), "b.")
			if bounded.Command(args).Verdict == policy.Deny || bounds && listed["x"] != "*" && wider {
				t.Fatalf("%v can be asked for", got)
			}
		}
	})
}

func TestFaultsInCredentialsAndActions(t *testing.T) {
	for text, want := range map[string]string{
		"{env: A}":                                                   "has no source",
		"{from: {env: A}}":                                           "neither send nor env",
		"{from: {env: A, file: b}, env: A}":                          "two sources",
		"{from: {env: $A}, env: A}":                                  "not a valid name",
		"{from: {command: [bin/token]}, env: A}":                     "would run a file of the project",
		"{from: {vault: {field: a}}, env: A}":                        "has no path",
		"{from: {vault: {path: a, address: v}}, env: A}":             "not a server's address",
		"{from: {aws_sts: {role: r, duration: 1m}}}":                 "cannot be 1m",
		"{from: {aws_sts: {role: r, policy: all}}}":                  "not a session policy",
		"{from: {aws_sts: r}, send: {to: h, basic: 'a:{}'}}":         "go in no header",
		"{from: {env: A}, send: {header: 'A: {}'}}":                  "names no destination",
		"{from: {env: A}, send: {to: '*'}}":                          "not a valid destination",
		"{from: {env: A}, send: {to: h, header: 'Bearer {}'}}":       "header is not valid",
		"{from: {env: A}, send: {to: h, header: 'A: B'}}":            "header is not valid",
		"{from: {env: A}, env: A}}\nactions: {x: {credentials: [a]}": "has no command",
	} {
		if _, err := policy.Compile(source("credentials: {a: "+text+"}"), policy.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestASessionPolicyMayBeYAML(t *testing.T) {
	spec, _ := compile(`credentials: {a: {from: {aws_sts: {role: r, policy: {Version: 2012-10-17, Statement: [{Action: "s3:*"}]}}}}}`).Credential("a")
	equal(t, spec.From.(credential.STS).Policy, `{"Version":"2012-10-17","Statement":[{"Action":"s3:*"}]}`)
}

func TestTheExamplesOfCredentialsHold(t *testing.T) {
	for _, page := range []string{"credentials", "actions", "redaction"} {
		for _, rest := range strings.Split(string(must(os.ReadFile("../../docs/reference/"+page+".md"))), "```yaml\n")[1:] {
			text, _, _ := strings.Cut(rest, "```")
			holds(t, text, compile(text))
		}
	}
}

func TestAReaderHoldsNoCredential(t *testing.T) {
	equal(t, secretsOf(must(compile(withSecrets).Tighten("reader", ""))), "")
}

func TestReachSaysWhatTheCeilingBars(t *testing.T) {
	const partly = " (as far as the ceiling, role and phase allow)"
	for ceiling, want := range map[string]string{
		"version: 1": "a.example, *.b.example",
		"network: {default: ask, allow: [a.example]}":         "a.example, *.b.example" + partly,
		"network: {default: deny, allow: [GET a.example/**]}": "a.example" + partly + ", *.b.example" + partly,
		"network: {default: ask}":                             "a.example (barred by network.default: ask (boundary.yaml:1)), *.b.example" + partly,
	} {
		p := must(must(policy.Compile(source("version: 1"), under(ceiling))).WithNetwork([]string{"a.example", "*.b.example"}))
		equal(t, strings.Join(p.Reach(), ", "), want)
	}
}
