package soak

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentgate/store"
)

// An account is what the journal says has happened.
type account struct {
	answers map[answer]bool
	// approved and ran hold the commands' lines.
	approved, ran map[string]bool
	files         map[string]store.Digest
	// unfinished holds the landing, if any, of each approval or undo with no outcome.
	unfinished map[store.ProposalID]*store.Landing
	proposals  map[store.ProposalID]store.Proposed
	landings   int
	cutShort   int
	records    int
}

func accountOf(records []store.Record) account {
	a := account{
		answers: map[answer]bool{}, approved: map[string]bool{}, ran: map[string]bool{}, files: map[string]store.Digest{},
		unfinished: map[store.ProposalID]*store.Landing{}, proposals: map[store.ProposalID]store.Proposed{}, records: len(records),
	}
	for _, record := range records {
		switch e := record.Event.(type) {
		case store.Proposed:
			a.proposals[e.Proposal] = e
		case store.Decision:
			if e.State == store.Approved {
				a.approved[a.mark(e.Proposal)], a.unfinished[e.Proposal] = true, e.Landing
			}
			// The answer to a change is that it is applied.
			if e.Landing == nil {
				a.answers[answer{e.Proposal, e.Digest, e.State}] = true
			}
		case store.Undo:
			a.unfinished[e.Proposal] = &e.Landing
		case store.Outcome:
			a.finish(e)
		}
	}
	return a
}

// mark returns the line that a command writes.
func (a *account) mark(id store.ProposalID) string {
	if command := a.proposals[id].Request.Command; command != nil {
		return command.Args[len(command.Args)-1]
	}
	return ""
}

func (a *account) finish(outcome store.Outcome) {
	id, landing := outcome.Proposal, a.unfinished[outcome.Proposal]
	delete(a.unfinished, id)
	switch {
	case outcome.Error != "":
		a.cutShort++
	case landing == nil:
		a.ran[a.mark(id)] = true
	default:
		applied := answer{id, a.proposals[id].Digest, store.Approved}
		if a.answers[applied] {
			applied.state = store.Undone
		}
		a.answers[applied], a.landings = true, a.landings+1
		for _, step := range landing.Steps {
			if a.files[string(step.Path)] = step.To.Content; !step.To.Exists() {
				delete(a.files, string(step.Path))
			}
		}
	}
}

// audit is auditAnswers for a project that began empty, and checks its files too.
func (o *operator) audit(marks string) string {
	a, files := o.auditAnswers(marks), o.files()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(a.files))) {
		if files[path] != a.files[path] {
			o.Errorf("%s holds %q, and by the journal %q", path, files[path], a.files[path])
		}
	}
	return fmt.Sprintf("%d commands run, %d applies and undos, %d cut short, %d records", len(o.lines(marks)), a.landings, a.cutShort, a.records)
}

func (r *rig) lines(marks string) []string {
	text, err := os.ReadFile(marks)
	r.check(err)
	return strings.Fields(string(text))
}

// auditAnswers holds the journal against what was acknowledged and the commands that ran.
func (o *operator) auditAnswers(marks string) account {
	o.run("verify")
	a := accountOf(o.records())
	for _, given := range o.answers {
		if !a.answers[given] {
			o.Errorf("it was acknowledged that %s is %s, and the journal does not say so", given.proposal, given.state)
		}
	}
	for id := range a.unfinished {
		o.Errorf("%s has no outcome", id)
	}
	for _, p := range ask[[]store.Proposal](o.rig, "pending") {
		if p.Change == nil {
			o.Errorf("%s still waits, for an asker that has gone", p.ID)
		}
	}

	for _, line := range o.lines(marks) {
		if !a.approved[line] {
			o.Errorf("the command %s ran twice, or with no approval in the journal", line)
		}
		delete(a.approved, line)
		delete(a.ran, line)
	}
	for line := range a.ran {
		o.Errorf("the journal says that the command %s ran, and it did not", line)
	}
	return a
}

func (r *rig) files() map[string]store.Digest {
	files, project := map[string]store.Digest{}, os.DirFS(r.project)
	r.check(fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(project, path)
		files[path] = store.Sum(data)
		return err
	}))
	return files
}

// collect has every record forwarded, and returns the set of the hashes that arrive.
func (r *rig) collect() *sync.Map {
	var hashes sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var batch []struct{ Hash store.Digest }
		if err := json.NewDecoder(request.Body).Decode(&batch); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
		for _, record := range batch {
			hashes.Store(record.Hash, true)
		}
	}))
	r.Cleanup(server.Close)
	r.check(os.WriteFile(filepath.Join(r.home, "forwarding.yaml"), []byte("receivers: {copy: {http: '"+server.URL+"', skip: []}}"), 0o600))
	return &hashes
}
