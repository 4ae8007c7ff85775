package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/boundary/policy"
	"agentgate/store"
)

// recordWork writes the journal of a task in the trial's folder, under the
// default preset. The operator took one of its two files and denied its command.
func recordWork(t *testing.T, tr *trial) (project string) {
	project, _ = tr.Getwd()
	project, _ = filepath.EvalSymlinks(project)
	journal, err := store.Open(tr.home)
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	rules, err := policy.Compile(policy.Source{}, policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	frozen, _, err := journal.Put(bytes.NewReader(rules.Freeze()))
	if err != nil {
		t.Fatal(err)
	}
	task, first, second := journal.NewTask(), journal.NewProposal(), journal.NewProposal()
	change := store.Request{Kind: store.KindChange, Change: &store.Change{Files: []store.File{{Path: "Makefile"}, {Path: "src/a.go"}}}}
	command := store.Request{Kind: store.KindCommand, Command: &store.Command{Args: store.Words{"git", "push"}}}
	for _, event := range []store.Event{
		store.Created{Setup: store.Setup{Project: store.Text(project), Policy: store.Policy{Digest: frozen}}},
		store.Execs{Execs: []store.Launch{{Exec: store.Exec{Program: "/usr/bin/git", Args: store.Words{"git", "status"}}}}},
		store.Proposed{Proposal: first, Digest: change.Sum(task), Request: change},
		store.Decision{Proposal: first, Digest: change.Sum(task), State: store.Approved, Selection: store.Selection{{Path: "src/a.go"}}},
		store.Proposed{Proposal: second, Digest: command.Sum(task), Request: command},
		store.Decision{Proposal: second, Digest: command.Sum(task), State: store.Denied},
	} {
		if err := journal.Append(task, store.ByTask, event); err != nil {
			t.Fatal(err)
		}
	}
	return project
}

func TestASuggestionShutsOutJustWhatWasRefused(t *testing.T) {
	tr := newTrial(t)
	project := recordWork(t, tr)
	if code := tr.command(t, "policy", "simulate"); code != 0 || tr.out.String() != "0 of 4 distinct requests in 1 task would get another verdict\n" {
		t.Fatalf("under the same policy: exit %d: %s%s", code, &tr.out, &tr.errors)
	}
	if code := tr.command(t, "policy", "suggest", "t1"); code != 0 {
		t.Fatalf("exit %d: %s", code, &tr.errors)
	}
	if err := os.WriteFile(filepath.Join(project, policy.FileName), tr.out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	tr.command(t, "policy", "simulate")
	got := strings.Join(strings.Fields(tr.out.String()), " ")
	for _, want := range []string{"ask deny change t1 Makefile", "ask deny command t1 git push", "2 of 4"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s%s", want, &tr.out, &tr.errors)
		}
	}
	if code := tr.command(t, "policy", "suggest", "-C", t.TempDir()); code != 1 || !strings.Contains(tr.errors.String(), "no task has run") {
		t.Errorf("in another project: exit %d: %s", code, &tr.errors)
	}
}
