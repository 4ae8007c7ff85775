package policy_test

import (
	"strings"
	"testing"

	"agentgate/boundary/policy"
)

func TestAChildHoldsNoMoreThanItsParent(t *testing.T) {
	parent := must(policy.Compile(source(`
tasks: {allow: ["go test *"], deny: ["rm *"]}
actions: {migrate: {command: "psql *"}}
roles:
  blind: {files: {never: [secret]}}
  alone: {tasks: {default: deny}}
`), policy.Options{Role: "developer"}))
	child := must(policy.Thaw(must(parent.Child("deployer", "")).Freeze()))
	equal(t, parent.Command([]string{"ls"}).Verdict, policy.Ask)
	equal(t, child.Command([]string{"ls"}).Verdict, policy.Deny)
	equal(t, child.Command([]string{"psql"}).Verdict, policy.Ask)
	equal(t, child.Write("a").Verdict, policy.Deny)
	equal(t, child.Summary()[0], "role: developer, deployer")
	for command, want := range map[string]policy.Verdict{
		"go test ./...": policy.Allow, "./go test": policy.Ask, "make": policy.Ask, "agentgate run make": policy.Ask, "env rm x": policy.Deny,
	} {
		equal(t, child.Task(strings.Fields(command)).Verdict, want)
	}
	equal(t, must(parent.Child("reader", "")).HidesMore(parent), false)
	equal(t, must(parent.Child("blind", "")).HidesMore(parent), true)
	equal(t, parent.HasChildren(), true)
	equal(t, must(parent.Child("alone", "")).HasChildren(), false)
	asAgent := must(parent.WithAgent(policy.Needs{Agent: "a", Runs: []string{"a *"}}))
	equal(t, asAgent.Task([]string{"a"}).Verdict, policy.Ask)
	equal(t, compile("extends: strict").Task([]string{"ls"}).Verdict, policy.Deny)
}

func TestAMessageNeedsARuleForItsPair(t *testing.T) {
	p := must(policy.Compile(source(`
messages:
  allow: [parent -> child, "lead -> *", "child -> lead"]
  ask: ["* -> prod-*"]
`), under(`messages: {deny: ["* -> vault"]}`)))
	for pair, want := range map[string]policy.Verdict{
		"parent -> child": policy.Allow, "child -> parent": policy.Deny, "child -> lead": policy.Allow, "sibling -> sibling": policy.Deny,
		"lead -> other": policy.Allow, "other -> lead": policy.Deny, "lead -> prod-1": policy.Ask, "lead -> vault": policy.Deny,
	} {
		if got := must(p.Explain("message", pair)); got.Verdict != want {
			t.Errorf("%s: got %s by %s", pair, got.Verdict, got.Rule)
		}
	}
	namedSo := policy.Pair{From: policy.Party{Name: "parent"}, To: policy.Party{Name: "child"}}
	equal(t, p.Message(namedSo, "").Verdict, policy.Deny)
	equal(t, []bool{p.HasMessages(), compile("version: 1").HasMessages()}, []bool{true, false})

	// A ceiling only takes away.
	equal(t, must(policy.Compile(source("version: 1"), under("messages: {default: allow}"))).Message(namedSo, "").Verdict, policy.Deny)
	for _, bad := range []string{"parent", "a -> b -> c", "child -> child", "a b -> c", "a/uncle -> b", " -> b"} {
		if _, err := policy.Compile(source(`messages: {allow: ["`+bad+`"]}`), policy.Options{}); err == nil {
			t.Errorf("%q compiles", bad)
		}
	}
}

func TestRegoSeesChildrenAndMessages(t *testing.T) {
	s := source("{tasks: {default: allow}, messages: {default: allow}, rego: [r.rego]}")
	s.Files = map[string]string{"r.rego": `package agentgate
deny contains "no" if { input.request.kind == "task"; input.request.program == "make" }
ask contains "hm" if { input.request.from == "child"; contains(input.request.text, "deploy") }`}
	p, up := must(policy.Compile(s, policy.Options{})), must(policy.ParsePair("child -> parent"))
	equal(t, []policy.Verdict{
		p.Task([]string{"make"}).Verdict, p.Exec([]string{"make"}).Verdict, p.Message(up, "deploy it").Verdict, p.Message(up, "done").Verdict,
	}, []policy.Verdict{policy.Deny, policy.Allow, policy.Ask, policy.Allow})
}

func FuzzPairsReadBack(f *testing.F) {
	for _, seed := range []string{"parent -> child", "a*/parent->*", "* -> *", "->", "parent/parent -> x-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pair, err := policy.ParsePair(text); err == nil {
			equal(t, must(policy.ParsePair(pair.String())), pair)
		}
	})
}
