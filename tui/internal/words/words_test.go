package words

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAmounts(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1536: "1.5 KiB", 1<<20 - 1: "1 MiB", 200 << 20: "200 MiB", 1<<63 - 1: "8 EiB"} {
		expect(t, Size(bytes), want)
	}
	for age, want := range map[time.Duration]string{-time.Hour: "0s", 59 * time.Second: "59s", time.Minute: "1m", 47 * time.Hour: "47h", 72 * time.Hour: "3d"} {
		expect(t, Age(age), want)
	}
	expect(t, Count(1, "file")+", "+Count(0, "file"), "1 file, 0 files")
}

func TestFile(t *testing.T) {
	file := store.Entry{Content: store.Sum([]byte("a")), Size: 2048, Mode: 0o644}
	script := store.Entry{Content: store.Sum([]byte("b")), Size: 10, Mode: 0o755}
	link := store.Entry{Link: "../x y"}
	for want, f := range map[string]store.File{
		"":                                 {Before: file, After: file},
		"executable":                       {After: script},
		"empty":                            {After: store.Entry{Content: store.Sum(nil), Mode: 0o644}},
		"renamed from a; mode 0644 → 0755": {From: "a", Before: file, After: script},
		"binary, 10 B → 2 KiB; mode 0755 → 0644":         {Form: store.FormBinary, Before: script, After: file},
		"too large to show as text (limits.diff), 2 KiB": {Form: store.FormLarge, Before: file},
		`link to "../x y", was a file of 2 KiB`:          {Form: store.FormLink, Before: file, After: link},
		`link to b, was to "../x y"`:                     {Form: store.FormLink, Before: link, After: store.Entry{Link: "b"}},
		`was a link to "../x y"`:                         {Form: store.FormLink, Before: link},
	} {
		expect(t, File(f), want)
	}
}

func TestPaddingCannotHideACommandsEnd(t *testing.T) {
	script := "ls" + strings.Repeat("\n", 200) + "rm -r build"
	facts := Command(store.Proposal{Request: store.Request{Command: &store.Command{Args: store.Words{"sh", "-c", script}}}}, store.Task{ID: 1})
	want := []Fact{
		{"Command", "sh -c $'ls" + strings.Repeat(`\n`, 200) + "rm -r build'"},
		{"Argument 2", " 1│ ls"},
		{"", "201│ rm -r build"},
	}
	if !slices.Equal(facts[:3], want) {
		t.Errorf("got %q", facts[:3])
	}
}

func TestDecision(t *testing.T) {
	d := store.Decision{
		Proposal: 3, State: store.Approved, Digest: store.Digest{0xab}, Reason: "not the rest",
		Selection: store.Selection{{Path: "a.go", Hunks: []int{1, 3}}, {Path: "b c"}},
		Landing:   &store.Landing{Commit: &store.Commit{Ref: "refs/heads/fix", New: strings.Repeat("c", 40)}},
	}
	expect(t, Decision(d, store.Operator("ada")),
		`p3 approved by ada, digest ab0000000000, only a.go:1,3, "b c", as commit cccccccccccc on fix: not the rest`)
}

func TestEverySentenceIsEscaped(t *testing.T) {
	const bad = "x\x1b[2J\n\u202e\x9b"
	check := store.CheckResult{Name: bad, Error: bad}
	sentences := Outlook(runner.Outlook{
		Invalid: bad, Moved: bad, Merges: []store.Text{bad}, Conflicts: []runner.Clash{{Path: bad, Why: bad}},
		Neighbours: []runner.Neighbour{{Path: bad}}, Checks: []runner.Check{{Name: bad}, {Name: bad, Running: true}, {Result: &check, Stale: true}},
	})
	sentences = append(sentences,
		Omission(store.Omission{Path: bad, Why: store.OmittedPolicy, Rule: bad}), Omission(store.Omission{Why: bad}),
		Part(store.Part{Text: bad, Verdict: bad, Rule: bad}), Grant(store.Grant{Rules: []store.Text{bad}, Scope: bad}),
		Launch(store.Launch{Exec: store.Exec{Program: bad, Args: store.Words{"a" + bad}}, Rule: bad}),
		Risk(store.Risk{Path: bad, Message: bad}), File(store.File{From: bad, After: store.Entry{Link: bad}}))
	to := store.Destination{Host: bad, Method: bad, Path: bad}
	connection := store.Connection{Destination: to, Address: bad, Rule: bad, Error: bad}
	for _, event := range []store.Event{
		store.Connections{Connections: []store.Connection{connection}}, store.Connections{Connections: []store.Connection{connection, connection}},
		store.Judged{Kind: store.KindNetwork, Subject: store.Words{bad}},
		store.Created{Setup: store.Setup{Command: store.Words{bad}, Dir: bad, Policy: store.Policy{Source: bad}}},
		store.Started{Image: bad, User: bad}, store.Paused{}, store.Stopping{}, store.Removed{}, store.Undo{},
		store.Ended{State: bad, Cause: bad}, store.Judged{Kind: bad, Subject: store.Words{bad}, Verdict: bad, Rule: bad},
		store.Proposed{Request: store.Request{Title: bad}}, store.Outcome{Error: bad}, check,
		store.Decision{State: bad, Reason: bad, Selection: store.Selection{{Path: bad}}, Landing: &store.Landing{Commit: &store.Commit{Ref: bad, New: bad}}},
		store.Execs{Execs: []store.Launch{{Exec: store.Exec{Program: bad}}}}, store.Revoked{},
		store.Tightened{Policy: store.Policy{Role: bad, Phase: bad}}, store.Alert{Anomaly: bad, Message: bad, Response: bad},
		store.Refreshed{Conflicts: []store.Text{bad}}, store.Notice{Text: bad}, store.Trusted{Project: bad},
	} {
		sentences = append(sentences, Record(store.Record{Actor: store.Operator(bad), Event: event}))
	}
	command := &store.Command{Args: store.Words{bad}, Program: bad, Dir: bad, Unseen: []store.Text{bad}}
	exec, task := &store.Exec{Program: bad, Args: store.Words{bad}, Dir: bad}, store.Task{Setup: store.Setup{Name: bad}}
	for _, fact := range slices.Concat(
		Command(store.Proposal{Request: store.Request{Reason: bad, Command: command}}, task),
		Command(store.Proposal{Request: store.Request{Exec: exec}}, task),
		Command(store.Proposal{Request: store.Request{Network: &store.Network{Destination: to, Query: bad}}}, task),
	) {
		if safe.Line(fact.Text) != fact.Text {
			t.Errorf("fact %q", fact)
		}
	}
	for _, sentence := range sentences {
		if safe.Line(sentence) != sentence || !strings.Contains(sentence, `x\x1b[2J\n\u202e\x9b`) {
			t.Errorf("sentence %q", sentence)
		}
	}
}
