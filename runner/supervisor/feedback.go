package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"agentgate/runner"
	"agentgate/runner/internal/conversation"
	"agentgate/store"
)

// feedback folds a task's records into the decisions that its agent has yet to hear of.
type feedback struct {
	// awaited has the task's changes, and whether a program waited for each and so heard by itself.
	awaited map[store.ProposalID]bool
	owed    []store.Decision
}

func (f *feedback) add(event store.Event) {
	drop := func(ids ...store.ProposalID) {
		f.owed = slices.DeleteFunc(f.owed, func(d store.Decision) bool { return slices.Contains(ids, d.Proposal) })
	}
	switch e := event.(type) {
	case store.Created:
		f.awaited = map[store.ProposalID]bool{}
	case store.Proposed:
		if e.Request.Kind == store.KindChange {
			f.awaited[e.Proposal] = e.Blocking
		}
	case store.Awaited:
		f.awaited[e.Proposal] = e.Blocking
	case store.Ended:
		for id := range f.awaited {
			f.awaited[id] = false
		}
	case store.Decision:
		remarks := e.State == store.Approved && (e.Reason != "" || len(e.Comments)+len(e.Selection) > 0)
		if awaited, change := f.awaited[e.Proposal]; change && !awaited && (e.State == store.Denied || remarks) {
			f.owed = append(f.owed, e)
		}
	case store.Outcome:
		if e.Error != "" {
			drop(e.Proposal)
		}
	case store.Told:
		if e.Error == "" {
			drop(e.Proposals...)
		}
	}
}

// due reports whether some of it asks for more work. The rest only goes along with that.
func (f *feedback) due() bool { return slices.ContainsFunc(f.owed, store.Decision.AsksForMore) }

// A letter is a message for an agent, with the proposals that it tells of.
type letter struct {
	text  conversation.Message
	about []store.ProposalID
}

// compose puts decisions before the operator's own words, which may be empty.
func (s *supervisor) compose(ctx context.Context, owed []store.Decision, words string) (l letter, err error) {
	var names, body []string
	for _, d := range owed {
		p, err := s.journal.Proposal(ctx, d.Proposal)
		if err != nil {
			return l, err
		}
		if p.Decision != nil {
			l.about, names, body = append(l.about, p.ID), append(names, p.ID.String()), append(body, string(news(p)))
		}
	}
	if len(body) > 0 {
		const staged = "Whatever was denied is still in your files, and is proposed again only where you edit it again."
		words = joinParagraphs("The operator reviewed your changes ("+strings.Join(names, ", ")+").", strings.Join(body, "\n"), staged, words)
	}
	l.text = conversation.NewMessage(words)
	return l, nil
}

func joinParagraphs(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(p string) bool { return p == "" }), "\n\n")
}

// followUp takes a decision that asks for more work to the change's agent, whether
// that is live or has exited. With hold it resumes none. Env is the decider's.
func (s *supervisor) followUp(p store.Proposal, failed error, env []string, hold bool) {
	if failed != nil || p.Kind != store.KindChange {
		return
	}
	if kept := s.envs.take(p.Task); kept != nil {
		env = kept
	}
	if p.Decision == nil || !p.Decision.AsksForMore() {
		return
	}
	if !hold && s.liveTask(p.Task) == nil {
		s.wake(p.Task, env)
	}
	if t := s.liveTask(p.Task); t != nil && !slices.Contains(t.talk.opening.given.about, p.ID) {
		t.talk.update(func() { t.talk.due = true })
	}
}

// afterTalk follows an agent's end. Feedback that it was too busy for resumes it.
func (s *supervisor) afterTalk(t *live, ended store.Task) {
	var due bool
	if t.talk.update(func() { due = t.talk.due }); due && ended.State == store.Done {
		s.wake(t.id, t.env)
	}
}

// wake resumes an ended agent for one turn, if it is owed feedback.
func (s *supervisor) wake(id store.TaskID, env []string) {
	h, err := s.history(s.life, id)
	if err != nil || h.Agent == "" || h.Removed || !h.feedback.due() || h.policy.StopOnDeny() {
		report(err)
		return
	}
	var t *live
	if err = s.withState(id, func(conversation.Saved) error { return nil }); err != nil {
		err = runner.Failed.Errorf("it has no saved conversation").WithHint("`agentgate resume %s` starts a new one", id)
	} else if t, err = s.resumeFor(s.life, runner.Spec{Resume: id, Env: env, Terminal: h.Terminal}, func(string) {}, true); err == nil {
		err = s.launch(s.life, t)
	} else if s.liveTask(id) != nil {
		return // somebody else was first
	}
	if err != nil {
		problem := runner.AsError(err)
		failed := store.Told{Error: joinSentences(problem.Message, problem.Hint)}
		for _, d := range h.feedback.owed {
			failed.Proposals = append(failed.Proposals, d.Proposal)
		}
		report(s.journal.Append(id, store.BySupervisor, failed))
		return
	}
	t.closeInput()
	s.activity.spawn(func() { s.supervise(t) })
}

// envs holds the environments of ended agents while their changes wait, as the
// terminal that decides may lack the agent's key. They are never stored.
type envs struct {
	mu   sync.Mutex
	kept map[store.TaskID][]string
}

func (e *envs) keep(id store.TaskID, env []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.kept == nil {
		e.kept = map[store.TaskID][]string{}
	}
	e.kept[id] = env
}

func (e *envs) take(id store.TaskID) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer delete(e.kept, id)
	return e.kept[id]
}

// forgetAgent deletes all that is kept of a removed task's agent.
func (s *supervisor) forgetAgent(id store.TaskID) error {
	s.envs.take(id)
	if err := s.journal.DeleteTaskFiles(id); err != nil {
		return fmt.Errorf("deleting the agent's state: %w", err)
	}
	return nil
}

// toldMidTurn follows a hook's handing the model some notices with a tool's
// result. Feedback among them need not be given again.
func (s *supervisor) toldMidTurn(t *live, notices string) {
	var due bool
	if t.talk.update(func() { due = t.talk.due }); !due {
		return
	}
	h, err := s.history(t.running, t.id)
	if report(err); err != nil {
		return
	}
	var told store.Told
	for _, d := range h.feedback.owed {
		if p, err := s.journal.Proposal(t.running, d.Proposal); err == nil && p.Decision != nil && strings.Contains(notices, strings.TrimSpace(string(news(p)))) {
			told.Proposals = append(told.Proposals, p.ID)
		}
	}
	if told.Proposals != nil {
		report(s.journal.Append(t.id, store.BySupervisor, told))
	}
}
