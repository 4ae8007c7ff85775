package words

import (
	"context"
	"strings"

	"agentgate/store"
)

func told(e store.Told) string {
	var ids []string
	for _, id := range e.Proposals {
		ids = append(ids, id.String())
	}
	if e.Error != "" {
		return because("the agent could not be resumed for the feedback on "+strings.Join(ids, ", "), e.Error)
	}
	return "the agent took the feedback on " + strings.Join(ids, ", ")
}

// Feedback says where the feedback in a decision that was just made has gone, and
// whether that is as it should be. It is empty if there is none, or no agent to take it.
func Feedback(ctx context.Context, from store.Reader, p store.Proposal) (text string, ok bool) {
	if p.Change == nil || p.Decision == nil || !p.Decision.AsksForMore() {
		return "", true
	}
	task, err := from.Task(ctx, p.Task.String())
	if err != nil || task.Agent == "" {
		return "", true
	}
	name := task.ID.String()
	text, ok = name+" gets your feedback at `agentgate resume "+name+"`", true
	if task.State.Live() || task.Ended.After(p.DecidedAt) {
		text = name + " goes on with your feedback"
	}
	for q := (store.RecordQuery{Task: task.ID, NoOutput: true, NoExecs: true}); !task.State.Live(); {
		page, err := from.Records(ctx, q)
		if err != nil || len(page) == 0 {
			break
		}
		for _, r := range page {
			if e, is := r.Event.(store.Told); is && e.Error != "" && r.Time.After(p.DecidedAt) {
				text, ok = because(name+" was not resumed, and your feedback is kept for `agentgate resume "+name+"`", e.Error), false
			}
			q.After = r.Seq
		}
	}
	return text, ok
}
