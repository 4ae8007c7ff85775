package cli

import (
	"context"
	"slices"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// noteMissed repeats the notices, alerts and denials of a task's last sandbox, for an
// operator who was not watching it.
func (a *app) noteMissed(ctx context.Context, id store.TaskID) {
	var all []store.Record
	for record, err := range records(ctx, a.client, store.RecordQuery{Task: id, NoOutput: true, NoExecs: true}) {
		if err != nil {
			a.notef("cannot read the notices of %s: %s", id, safe.Line(err.Error()))
			return
		}
		all = append(all, record)
	}
	const most = 20
	texts := standingNotices(all)
	if len(texts) > most {
		a.notef("%s left out here; `agentgate log %s` has all", words.Count(len(texts)-most, "earlier notice"), id)
		texts = texts[len(texts)-most:]
	}
	for _, text := range texts {
		a.notef("%s", text)
	}
}

// standingNotices picks those that still hold, each once. One
// that was recorded together with a proposal falls when that is replaced.
func standingNotices(all []store.Record) []string {
	var standing []store.Record
	proposed := map[store.ProposalID]time.Time{}
	for _, record := range all {
		switch e := record.Event.(type) {
		case store.Started:
			standing = nil
		case store.Notice, store.Alert:
			standing = append(standing, record)
		case store.Judged:
			// A refused write has a notice of its own.
			if e.Verdict == store.Deny && e.Kind != store.KindChange {
				standing = append(standing, record)
			}
		case store.Proposed:
			proposed[e.Proposal] = record.Time
		case store.Decision:
			if e.State == store.Cancelled {
				standing = slices.DeleteFunc(standing, func(r store.Record) bool { return r.Time.Equal(proposed[e.Proposal]) })
			}
		}
	}
	var texts []string
	for _, record := range standing {
		if text := words.Record(record); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
