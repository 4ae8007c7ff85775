package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner/diff"
	"agentgate/store"
)

// recordTask writes the journal of a task that printed, proposed and was denied.
func recordTask(t *testing.T, home string) {
	journal, err := store.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	text := []byte("hello\n" + hostile + "\n")
	digest, size, err := journal.Put(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	task, id := journal.NewTask(), journal.NewProposal()
	request := store.Request{Kind: store.KindChange, Title: "Add a greeting", Change: &store.Change{Files: []store.File{{
		Path: "a.txt", Status: store.Added, Form: store.FormText,
		After: store.Entry{Content: digest, Size: size, Mode: 0o644}, Hunks: diff.Hunks(nil, text),
	}}}}
	for _, event := range []store.Event{
		store.Created{Setup: store.Setup{Name: "greet", Command: store.Words{"sh"}}},
		store.Output{Chunks: []store.Chunk{{Stream: store.Stdout, Data: []byte("caf\xc3")}}},
		store.Output{Chunks: []store.Chunk{{Stream: store.Stdout, Data: []byte("\xa9\n")}, {Stream: store.Stderr, Data: []byte(hostile)}}},
		store.Proposed{Proposal: id, Digest: request.Sum(task), Request: request},
		store.Ended{State: store.Done},
		store.Decision{Proposal: id, State: store.Denied, Digest: request.Sum(task), Reason: "too odd"},
	} {
		if err := journal.Append(task, store.Operator("ada"), event); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReplayTellsTheStory(t *testing.T) {
	tr := newTrial(t)
	recordTask(t, tr.home)
	if code := tr.command(t, "replay", "greet"); code != 0 {
		t.Fatalf("exit %d: %s", code, &tr.errors)
	}
	story := tr.out.String()
	expectEscaped(t, story)
	rest := story
	for _, part := range []string{
		"ada ran sh", "t1 out │ café\n", "t1 err │ forged\n", "p1 proposed", "Add a greeting", "added a.txt", "+hello\n",
		"done with exit code 0", "p1 denied by ada", "too odd", "the chain is intact for t1: 6 records",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in\n%s", part, story)
		}
	}
}

func TestLogAsJSON(t *testing.T) {
	tr := newTrial(t)
	recordTask(t, tr.home)
	if code := tr.command(t, "log", "--json", "--journal", filepath.Join(tr.home, store.FileName)); code != 0 {
		t.Fatalf("exit %d: %s", code, &tr.errors)
	}
	var types []string
	for line := range strings.Lines(tr.out.String()) {
		var record struct {
			Seq              int
			Time, Task, Type string
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Seq != len(types)+1 || record.Task != "t1" || record.Time == "" {
			t.Errorf("%s: %v", line, err)
		}
		types = append(types, record.Type)
	}
	if got := strings.Join(types, " "); got != "task output output proposal exit decision" {
		t.Errorf("got %s", got)
	}
}

func TestCompletionOffersTasks(t *testing.T) {
	tr := newTrial(t)
	recordTask(t, tr.home)
	for command, want := range map[string]string{"rm": "t1\tdone\ngreet\tt1 done\n:", "stop": ":", "approve": ":"} {
		if tr.command(t, "__complete", command, ""); !strings.HasPrefix(tr.out.String(), want) {
			t.Errorf("%s: got %q", command, &tr.out)
		}
	}
}

func TestJournalsThatCannotBeRead(t *testing.T) {
	tr := newTrial(t)
	foreign := filepath.Join(t.TempDir(), "foreign.db")
	if err := os.WriteFile(foreign, bytes.Repeat([]byte("not a journal"), 4000), 0o600); err != nil {
		t.Fatal(err)
	}
	for command, inNewHome := range map[string]int{"log": 0, "replay": 0, "verify": 1} {
		for path, want := range map[string]int{foreign: 4, foreign + ".missing": 1, filepath.Dir(foreign): 1} {
			if code := tr.command(t, command, "--journal", path); code != want || !strings.Contains(tr.errors.String(), "\nhint: ") {
				t.Errorf("%s of %s: exit %d, want %d: %s", command, path, code, want, &tr.errors)
			}
		}
		if code := tr.command(t, command); code != inNewHome || !strings.Contains(tr.errors.String(), "no journal yet") {
			t.Errorf("%s in a new home: exit %d: %s", command, code, &tr.errors)
		}
	}
	if left, _ := os.ReadDir(tr.home); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
}
