package store

import (
	"slices"
	"testing"
	"time"
)

// story returns one task's events, with every kind of event and of field.
func story() []Event {
	old, edited := Entry{Content: Sum([]byte("a\n")), Size: 2, Mode: 0o644}, Entry{Content: Sum([]byte("b\n")), Size: 2, Mode: 0o755}
	origin := Origin{"main", "0123abcd"}
	edit := Request{Kind: KindChange, Title: "<edit> & \u202e", Reason: "why\r\n", Risks: Risks{{"executable", "caf\xe9", "It runs."}}, Change: &Change{
		Files:  []File{{"caf\xe9", Renamed, "old", old, edited, &old, FormText, []Hunk{{{0, 1, 0, 1}}}}, {Path: "l", Status: Added, After: Entry{Link: "x"}, Form: FormLink}},
		Origin: origin, NewFolders: []Text{"new"}, GoneFolders: []Text{"gone"}, Omitted: []Omission{{"out/", OmittedPolicy, "files.write", 2}},
	}}
	change, command := Proposed{1, edit.Sum(1), "change", false, edit}, commandOf(1, 2)
	landing := Landing{Steps: []Step{{Path: "caf\xe9", From: old, To: edited, Merged: true}}, Commit: &Commit{"refs/heads/fix", "", "4567"}}
	part, code := Selection{{"caf\xe9", []int{1}}}, 3
	exec := Exec{"/bin/go", Words{"go", "test"}, "/p"}
	held := Request{Kind: KindExec, Title: "go test", Risks: Risks{}, Exec: &exec, Parts: []Part{{"go test", Ask, "exec.default", true}}, Grants: []Text{"go test *"}}
	then := time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)
	return slices.Concat([]Event{
		Created{Setup{Name: "fix", Project: "/p", Dir: "/p/sub", Command: Words{"sh", "-c", "\xff"}, Terminal: Size{80, 24}, Origin: origin,
			Policy: Policy{Source: "default", Digest: old.Content, Summary: []Text{"reads all"}}, Limits: Limits{1.5, 1 << 30, 512, 1 << 31, time.Hour, 0}}},
		Started{Command: Words{"sh"}, Image: "host", User: "1000:1000", Env: Words{"CI=1"}, Mounts: []Text{"/usr"}, Locks: []string{"no network"}},
		outputOf(9 << 10), Paused{true}, Paused{false},
		Judged{KindCommand, Words{"ls"}, "to look", Ask, "commands.default"}, command,
		decision(command, Approved), Outcome{Proposal: 2, ExitCode: &code, Stdout: old.Content},
		change, Awaited{1, true}, CheckResult{Proposal: 1, Name: "test", Command: Words{"make"}, Tree: old.Content, Took: time.Second},
		Decision{Proposal: 1, State: Approved, Digest: change.Digest, Comments: []Comment{{"l", 1, false, "no"}}, Selection: part, Landing: &landing},
		Outcome{Proposal: 1}, Settled{[]Base{{Path: "l", Seen: Entry{Link: "x"}}}}, Refreshed{Origin: origin, Conflicts: []Text{"c"}},
		Proposed{4, held.Sum(1), "exec.default", true, held},
		Decision{Proposal: 4, State: Approved, Digest: held.Sum(1), Grant: &Grant{held.Grants, ScopeProject, then}}, Outcome{Proposal: 4},
		Sampled{[]Sample{{then, time.Minute, 0.5, 1 << 20, 3, 4096, 100}}},
		Aside{For: "check", Started: Started{Command: Words{"make"}}, Dir: "/p", Limits: Limits{CPUs: 1}, Network: []Text{"example.com"}},
		Execs{[]Launch{{then, exec, "grant", true}}, true}, Revoked{4},
		Counted{Host: "example.com", Model: "m", Reply: Tokens{3, 2, 1}, Spending: Spending{10, Tokens{3, 2, 1}, 4, 1, 100}},
		Alert{"loop", "It repeats.", []Text{"go test"}, "tighten"}, Tightened{Policy{Source: "default", Role: "reader", Phase: "production"}},
	}, gatewayStory(old.Content, then), []Event{
		Stopping{}, Ended{Stopped, 143, "by the operator"}, Undo{1, landing}, Outcome{Proposal: 1}, Released{}, Removed{},
		Notice{"done"}, Trusted{"/p", old.Content},
	})
}

func gatewayStory(content Digest, then time.Time) []Event {
	to, hosts, names := Destination{"example.com", 443, "GET", "/a"}, []Text{"example.com"}, []Text{"db"}
	server := Tool{Server: "notes", Command: Words{"memory"}, Network: hosts, Credentials: names}
	call := server
	call.Call, call.Changes = &ToolCall{"read", "{}", "Reads.", "ab"}, []ToolChange{{"read", "old", "new", "ab"}}
	var events []Event
	for i, r := range []Request{
		{Kind: KindNetwork, Network: &Network{to, "q=1", 3, ExtentRequest}},
		{Kind: KindTool, Tool: &call},
		{Kind: KindCredential, Disclosure: &Disclosure{"POST", "example.com", "/a", []FoundSecret{{"a token", "the body", "t=…"}}, 1, true}},
		{Kind: KindCommand, Command: &Command{Args: Words{"psql"}, Action: &Action{
			"migrate", hosts, names, content, []StagedFile{{"1.sql", Added, "new", []Text{"+drop"}, true}}, 1, true,
		}}},
		{Kind: KindTask, Child: &Child{Words{"make"}, "/p", "claude", "reader", "production", true, names}},
		{Kind: KindMessage, Message: &Message{2, "parent -> child", "go\xff"}},
	} {
		r.Risks = Risks{}
		events = append(events, Proposed{ProposalID(5 + i), r.Sum(1), "a rule", true, r})
	}
	return append(events,
		Connections{[]Connection{{Time: then, Destination: to, Address: "192.0.2.1:443", Rule: "a rule", Status: 200, Sent: 1, Received: 2, Took: 3}}, true},
		Credential{Step: "use", Name: "db", Source: "vault", To: "example.com", Lease: Lease{"lease", "issuer", then}},
		Spawned{2, "a rule"}, Sent{Message{2, "parent -> child", "go"}, "a rule"}, Received{2, "done"},
		Serving{server}, Pinned{"/p", "notes", content, []Text{"read"}},
		Called{1, "read", content, "a rule"}, Answered{Call: 1, Name: "read", Output: content, Cleared: 1, Took: 3},
		Told{[]ProposalID{1}, "no key"},
		Acted{"Bash", "go test", "to see", true},
	)
}

func TestTheSampleHasEveryEvent(t *testing.T) {
	for name := range eventTypes() {
		if !slices.ContainsFunc(append(story(), Pruned{}), func(e Event) bool { return e.eventType() == name }) {
			t.Errorf("no %s record is in a frozen sample", name)
		}
	}
}
