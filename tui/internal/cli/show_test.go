package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

const hostile = "x\r\x1b]52;c;aGk=\a\u202e\x9b\nforged"

func expectEscaped(t *testing.T, text string) {
	t.Helper()
	if safe.Block(text) != text || strings.Contains(text, "\nforged") || !strings.Contains(text, `\x1b]52`) {
		t.Errorf("not escaped: %q", text)
	}
}

func TestListingsEscapeWhatATaskWrote(t *testing.T) {
	tr := newTrial(t)
	task := store.Task{ID: 1, Cause: hostile, Alerts: []store.Alert{{Message: hostile, Evidence: []store.Text{hostile}}}, Setup: store.Setup{
		Name: hostile, Project: hostile, Dir: hostile + "/", Command: store.Words{hostile}, Image: hostile,
		Origin: store.Origin{Branch: hostile, Commit: hostile},
		Policy: store.Policy{Source: hostile, Role: hostile, Phase: hostile, Summary: []store.Text{hostile}},
	}}
	change := store.Proposal{ID: 1, Task: 1, Rule: hostile, Request: store.Request{
		Title: hostile, Reason: hostile + "\n", Risks: []store.Risk{{Path: hostile, Message: hostile}},
		Parts: []store.Part{{Text: hostile}, {Rule: hostile, Decided: true}}, Grants: []store.Text{hostile},
		Change: &store.Change{
			Files: []store.File{{Path: hostile, From: hostile}}, NewFolders: []store.Text{hostile},
			GoneFolders: []store.Text{hostile}, Omitted: []store.Omission{{Path: hostile}},
		},
	}, Decision: &store.Decision{Reason: hostile, Comments: []store.Comment{{Path: hostile, Text: hostile}}}}
	for _, write := range []func(*app){
		func(a *app) { a.printTask(task) },
		func(a *app) {
			a.printGrants([]runner.Grant{{Project: hostile, Grant: store.Grant{Rules: change.Grants}}})
		},
		func(a *app) { a.printTasks([]store.Task{task}) },
		func(a *app) { a.printPending([]store.Proposal{change}, []store.Task{task}) },
		func(a *app) { a.printProposal(shownProposal{Proposal: change}, task) },
		func(a *app) { _ = a.printTrust(runner.Trust{Source: hostile, Digest: store.Digest{1}, Text: hostile}) },
	} {
		expectEscaped(t, tr.printed(t, write))
	}
}

func TestShowOfAConflictingChange(t *testing.T) {
	tr := newTrial(t)
	entry := store.Entry{Content: store.Digest{1}, Size: 9, Mode: 0o644}
	edit := []store.Hunk{{{OldEnd: 1, NewEnd: 2}}}
	p := store.Proposal{ID: 7, Task: 2, State: store.Pending, Digest: store.Digest{0xab}, Rule: "files.write", Created: tr.Now(), Request: store.Request{
		Kind: store.KindChange, Title: "Mend it", Risks: []store.Risk{{Path: "z/Makefile", Message: "make runs it."}},
		Change: &store.Change{
			Origin: store.Origin{Branch: "main", Commit: "0123456789abcdef"},
			Files: []store.File{
				{Path: "api.go", Status: store.Modified, Before: entry, After: entry, Hunks: edit},
				{Path: "z/Makefile", Status: store.Added, After: entry, Form: store.FormBinary},
			},
			Omitted: []store.Omission{{Path: "dist/", Why: store.OmittedIgnored, Count: 3}},
		},
	}}
	outlook := &runner.Outlook{Conflicts: []runner.Clash{{Path: "api.go", Line: 40, Why: "you edited it"}}}
	got := tr.printed(t, func(a *app) {
		a.printProposal(shownProposal{p, outlook}, store.Task{ID: 2, Setup: store.Setup{Project: "/src/app"}})
	})
	want := `p7  pending change: Mend it

Task      t2
Project   /src/app
Asked     2030-01-02 03:04:05 (0s ago)
Rule      files.write
Digest    ab00000000000000000000000000000000000000000000000000000000000000
Based on  main at 0123456789ab
Risks     ! z/Makefile: make runs it.
Outlook   will conflict at api.go:40: you edited it

2 files, +2 -1
  ! added     z/Makefile  binary, 9 B
    modified  api.go      +2 -1 in 1 hunk
    dist/ (3 paths) is not proposed: git ignores it

  agentgate diff p7                    read it
  agentgate propose t2 --ignored PATH  propose an ignored path too
  agentgate refresh t2                 merge today's project into the task's stage
  agentgate approve p7 --branch NAME   commit it on a new branch
  agentgate deny p7 --reason TEXT      say no, and why
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAChangeAlwaysHasItsLists(t *testing.T) {
	data, err := json.Marshal(shownProposal{Proposal: store.Proposal{Request: withLists(store.Request{Change: &store.Change{}})}})
	if err != nil || !strings.Contains(string(data), `"risks":[],"files":[]`) {
		t.Errorf("got %s, %v", data, err)
	}
}
