package policy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/boundary/policy"
)

// An object is YAML in the form of JSON.
type object map[string]any

func some(t *rapid.T, from ...string) []string {
	return append([]string{}, rapid.SliceOfN(rapid.SampledFrom(from), 0, 3).Draw(t, "items")...)
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "one") }

// sparse drops about half of the keys.
func sparse(t *rapid.T, o object, keys string) object {
	for key := range strings.FieldsSeq(keys) {
		if rapid.Bool().Draw(t, key) {
			delete(o, key)
		}
	}
	return o
}

func someRules(t *rapid.T) []string {
	return some(t, "*", "git *", "git push *", "git push -f *", "ls *", "make", "rm *", "sudo *", "sudo make", "./x *", "sh *", "> *")
}

func someDestinations(t *rapid.T) []string {
	return some(t, "*", "*:*", "a.example", "*.example", "a.example:22", "GET a.example", "a.example/x/**", "POST *", "10.0.0.0/8", "host.agentgate.internal:80")
}

func someTools(t *rapid.T) object {
	names := func() []string { return some(t, "*", "get*", "get_a", "put", "*_a") }
	entry := func() object {
		return sparse(t, object{
			"command": []string{pick(t, "make", "ls")}, "sandbox": pick(t, true, true, false), "default": pick(t, "allow", "ask", "deny"),
			"allow": names(), "ask": names(), "deny": names(), "arguments": object{pick(t, "*", "put"): object{"a": pick(t, "1", "2")}},
		}, "sandbox default allow ask deny arguments")
	}
	return sparse(t, object{"s": entry(), "*": entry()}, "*")
}

func someLayer(t *rapid.T) object {
	paths := func() []string { return some(t, "**", "a", "a/b", "*.go", "!a/b", "/b/", "!*.go", "a/**/c.go") }
	return sparse(t, object{
		"files":    sparse(t, object{"read": paths(), "write": paths(), "never": paths()}, "read write never"),
		"exec":     sparse(t, object{"default": pick(t, "allow", "ask", "deny"), "allow": someRules(t), "ask": someRules(t), "deny": someRules(t)}, "default allow ask deny"),
		"commands": sparse(t, object{"default": pick(t, "ask", "deny"), "ask": someRules(t), "deny": someRules(t)}, "default ask deny"),
		"network":  sparse(t, object{"default": pick(t, "allow", "ask", "deny"), "allow": someDestinations(t), "ask": someDestinations(t), "deny": someDestinations(t)}, "default allow ask deny"),
		"services": some(t, "80", "5432"),
		"tools":    someTools(t),
		"mounts":   some(t, "/", "/a", "/a/b", "/ab", "/c"),
		"env":      sparse(t, object{"A": pick(t, "1", "2", "*"), "B": "1"}, "A B"),
		"limits":   sparse(t, object{"processes": pick(t, 1, 5, 9), "pending": pick(t, 1, 5000, 9000)}, "processes pending"),
		"on_deny":  pick(t, "continue", "stop"),
	}, "network services tools files exec commands mounts env limits on_deny")
}

func somePolicy(t *rapid.T, extends string) object {
	o := someLayer(t)
	o["extends"], o["roles"], o["phases"] = extends, object{"developer": someLayer(t)}, object{"development": someLayer(t)}
	return o
}

func TestNoMixExceedsTheCeiling(t *testing.T) {
	requests := [][2]string{}
	for name := range strings.FieldsSeq("a b c.go a/b a/c.go a/b/c.go b/a .env") {
		requests = append(requests, [2]string{"read", name}, [2]string{"write", name})
	}
	for _, script := range []string{"ls", "make", "git log", "git push -f", "git $x", "sudo make", "env rm a", "./x", "sh -c 'ls; make > a'", "$x", "cd a", "PATH=. ls"} {
		requests = append(requests, [2]string{"exec", script}, [2]string{"command", script})
	}
	rapid.Check(t, func(t *rapid.T) {
		text := func(o object) string { return string(must(json.Marshal(o))) }
		top := somePolicy(t, "none")
		o := under(text(top))
		o.Role, o.Phase = pick(t, "", "reader", "developer", "deployer"), pick(t, "", "development", "production")
		before := must(policy.Compile(source(text(somePolicy(t, pick(t, "none", "default", "careful", "strict")))), o))
		tightened := must(before.Tighten(pick(t, "", "developer"), ""))
		granted := must(must(policy.Thaw(tightened.Freeze())).WithGrants(someRules(t)))
		// The ceiling as a policy of its own is the most that it permits.
		ceiling := must(policy.Compile(source(text(top)), policy.Options{Role: o.Role, Phase: o.Phase}))

		approved := granted.ExecScript("sh -c 'ls; make > a'; git $x; rm $y")
		for _, r := range requests {
			of := func(p *policy.Policy) policy.Ruling { return must(p.Explain(r[0], r[1])) }
			most, got, ungranted := of(ceiling).Verdict, of(granted), of(tightened).Verdict
			switch {
			case most.Stricter(got.Verdict):
				t.Fatalf("%v: %s by %s, where the ceiling says %s", r, got.Verdict, got.Rule, most)
			case of(before).Verdict.Stricter(ungranted):
				t.Fatalf("%v: tightening loosened it", r)
			case got.Verdict != ungranted && (r[0] != "exec" || ungranted != policy.Ask || got.Verdict != policy.Allow):
				t.Fatalf("%v: a grant turned %s into %s", r, ungranted, got.Verdict)
			case got.Verdict == policy.Allow && (r[0] == "command" || r[0] == "write"):
				t.Fatalf("%v needs no decision", r)
			case most == policy.Deny && approved.Covers(got):
				t.Fatalf("%v: an approval covers what the ceiling denies", r)
			}
		}
		networkStaysUnder(t, before, tightened, top, o)
		for _, name := range []string{"s__get_a", "s__put", "s__other"} {
			arguments := policy.Arguments{"a": "1"}
			most, _ := ceiling.Tool(name, arguments, nil)
			was, _ := before.Tool(name, arguments, nil)
			now, _ := tightened.Tool(name, arguments, nil)
			got, _ := granted.Tool(name, arguments, []string{name})
			if top["tools"] != nil && most.Verdict.Stricter(got.Verdict) || was.Verdict.Stricter(now.Verdict) || now.Verdict == policy.Deny && got.Verdict != policy.Deny {
				t.Fatalf("%s: %s by %s; the ceiling says %s, and it was %s and then %s", name, got.Verdict, got.Rule, most.Verdict, was.Verdict, now.Verdict)
			}
		}
		if fault := exceeds(granted, ceiling, top); fault != "" {
			t.Fatal(fault)
		}
	})
}

// exceeds compares what is not a verdict with the ceiling as it was written.
func exceeds(p, ceiling *policy.Policy, top object) string {
	for _, mount := range p.Mounts() {
		bounds, set := top["mounts"].([]string)
		if set && !slices.ContainsFunc(bounds, func(b string) bool { return b == "/" || strings.HasPrefix(mount+"/", b+"/") }) {
			return "mount " + mount
		}
	}
	for _, entry := range p.Env() {
		name, value, _ := strings.Cut(entry, "=")
		if bounds, set := top["env"].(object); set && bounds[name] != "*" && bounds[name] != value {
			return "variable " + entry
		}
	}
	bounds, _ := top["limits"].(object)
	for key, got := range map[string]int64{"processes": p.Limits().Processes, "pending": p.Limits().Pending} {
		if most, set := bounds[key].(int); set && (got == 0 || got > int64(most)) {
			return fmt.Sprint("limit ", key, " ", got)
		}
	}
	if ceiling.StopOnDeny() && !p.StopOnDeny() {
		return "on_deny"
	}
	return ""
}
