package habits

import (
	"context"
	"fmt"
	"testing"
	"time"

	"agentgate/runner/internal/anomaly"
	"agentgate/store"
)

// A countingReader counts the pages of records that are read.
type countingReader struct {
	store.Reader
	pages int
}

func (c *countingReader) Records(ctx context.Context, q store.RecordQuery) ([]store.Record, error) {
	c.pages++
	return c.Reader.Records(ctx, q)
}

func TestOnlyApprovedDeletionsBecomeUsual(t *testing.T) {
	journal, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	request := store.Request{Kind: store.KindChange, Change: &store.Change{}}
	for i := range 60 {
		request.Files = append(request.Files, store.File{Path: store.Text(fmt.Sprint(i)), Status: store.Deleted})
	}
	var decisions []func(store.ProposalState, store.Selection)
	for range 4 {
		task, id := journal.NewTask(), journal.NewProposal()
		record := func(events ...store.Event) {
			if err := journal.Append(task, store.ByTask, events...); err != nil {
				t.Fatal(err)
			}
		}
		record(store.Created{Setup: store.Setup{Project: "/p"}}, store.Proposed{Proposal: id, Digest: request.Sum(task), Request: request}, store.Ended{State: store.Done})
		decisions = append(decisions, func(state store.ProposalState, part store.Selection) {
			record(store.Decision{Proposal: id, Digest: request.Sum(task), State: state, Selection: part})
		})
	}
	var h Memory
	reader, next := &countingReader{Reader: journal}, journal.NewTask()
	alerts := func(project store.Text) bool {
		usual, err := h.Usual(reader, project, next)
		if err != nil {
			t.Fatal(err)
		}
		d := anomaly.New(anomaly.Setting{})
		d.Deleted(DeletedBy(request.Change), 1000)
		return len(d.Alerts(time.Now(), usual)) > 0
	}
	decisions[0](store.Approved, nil)
	decisions[1](store.Denied, nil)
	decisions[2](store.Approved, store.Selection{{Path: "0"}})
	if !alerts("/p") {
		t.Error("one approval made it usual")
	}
	if decisions[3](store.Approved, nil); alerts("/p") {
		t.Error("a second approval, after the task was read, did not make it usual")
	}
	if !alerts("/q") {
		t.Error("it became usual in another project")
	}
	if reader.pages = 0; alerts("/p") || reader.pages > 0 {
		t.Errorf("%d pages were read again", reader.pages)
	}
}
