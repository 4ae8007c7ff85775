package cli

import (
	"context"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/since"
	"agentgate/tui/internal/words"
)

const noResumeUsage = "leave an agent that has exited alone; it gets the feedback when it is next resumed"

func (a *app) noteFeedback(ctx context.Context, p store.Proposal) {
	if text, _ := words.Feedback(ctx, a.client, p); text != "" {
		a.notef("%s", text)
	}
}

// goOn follows the review that opened at a task's end. If that asked its agent for
// more, the conversation goes on in this terminal.
func (a *app) goOn(ctx context.Context, task store.Task, p store.Proposal) error {
	if task.Agent == "" || p.Decision == nil || !p.Decision.AsksForMore() {
		return statusOf(task)
	}
	if now, err := a.client.Task(ctx, task.ID.String()); err != nil || now.Removed {
		return statusOf(task)
	} else if now.State.Live() { // it was decided elsewhere
		return a.attachConsole(ctx, a.consoleOptions(), task.ID)
	} else if now.Ended.After(p.DecidedAt) {
		return a.finish(ctx, now)
	}
	a.notef("%s goes on with your feedback", task.ID)
	return a.start(ctx, runner.Spec{Resume: task.ID, Dir: task.Dir}, startFlags{})
}

// sinceReview narrows a change to what is new since its task's last review.
func (a *app) sinceReview(ctx context.Context, p store.Proposal) (store.Proposal, error) {
	r, err := since.Review(ctx, a.client, p)
	if p.Request = r.Request; err == nil {
		a.notef("this is what changed since %s; an approval of %s applies what `agentgate diff %[2]s` prints", r.Review, p.ID)
	}
	return p, err
}
