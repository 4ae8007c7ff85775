package supervisor

import (
	"context"
	"errors"
	"fmt"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/agent"
	"agentgate/runner/internal/conversation"
	"agentgate/store"
)

// An opening is how a sandbox's agent enters its conversation.
type opening struct {
	// saved is set if there is state to restore, and continues if the agent goes on from it.
	saved, continues bool
	// converses is set if the agent waits for the operator after each turn, and batch if it
	// exits. With neither, the command is another program that may start the agent.
	converses, batch bool
	// given is among the agent's arguments. If those can hold no message it is typed, with the operator's words.
	given letter
	typed bool
	words string
	// due is set if feedback is owed that the arguments do not hold.
	due bool
}

// firstOpening is that of an agent which starts as the task's command says.
func (p *plan) firstOpening() opening {
	if p.agent == nil {
		return opening{}
	}
	r := agent.Read(p.agent.Agent, p.setup.Command)
	converses := p.agent.Converses(r, p.setup.Terminal != store.Size{})
	return opening{converses: converses, batch: !converses && r.Other == nil, given: letter{text: conversation.NewMessage(r.Prompt)}}
}

// planOpening has a resumed task's agent go on with its conversation, unless the
// operator gave flags for it or another command. With batch it exits after one turn.
func (s *supervisor) planOpening(ctx context.Context, p *plan, h *history, command []string, batch bool) (o opening, err error) {
	if o = p.firstOpening(); !p.keepsState() {
		return o, nil
	} else if err := p.noteMovedModel(h, batch); err != nil {
		return o, err
	}
	a, session := p.agent, ""
	first, now := agent.Read(a.Agent, h.Command), agent.Read(a.Agent, command)
	err = s.withState(h.ID, func(saved conversation.Saved) error { session = saved.Session; return nil })
	o.saved, o.due = err == nil, now.Other == nil && h.feedback.due()
	switch {
	case now.Args != nil || now.Other != nil:
		return o, nil
	case errors.Is(err, store.ErrNotFound):
		p.notices = append(p.notices, fmt.Sprintf("%s has no saved conversation, so %s starts a new one", h.ID, a.Title))
		return o, nil
	case err != nil:
		p.notices = append(p.notices, fmt.Sprintf("the saved conversation of %s cannot be read, so %s starts a new one: %v", h.ID, a.Title, err))
		return o, nil
	}

	terminal, words := p.setup.Terminal != store.Size{}, now.Prompt
	silent := words == "" && !o.due
	o = opening{saved: true, continues: true}
	o.converses = !batch && terminal && a.Conversation.Terminal != nil && (silent || a.Converses(first, h.Terminal != store.Size{}))
	switch o.batch = !o.converses; {
	case o.converses && !policy.AnyUses(a.Conversation.Terminal, "prompt"):
		o.typed, o.words, o.due = true, words, h.feedback.due()
	case !o.converses || !silent:
		if silent {
			words = "Continue from where you left off."
		}
		if !s.layers(h.ID.String(), nil).Exist() {
			words = joinParagraphs(words, "(Your files are now a fresh copy of the project as it is today.)")
		}
		o.given, err = s.compose(ctx, h.feedback.owed, words)
	}
	a.command = a.Continue(a.program, first, session, string(o.given.text), o.converses)
	return o, err
}

// noteMovedModel tells of a conversation that is to go to another API than it was
// held with. Only `resume` may send it there: a terminal that merely decides a
// change may lack the base URL, and yet have a key or a login.
func (p *plan) noteMovedModel(h *history, background bool) error {
	now := p.agent.Route.Base.URL
	if h.model == "" || h.model == now {
		return nil
	} else if background {
		return runner.NotStarted.Errorf("its model was at %s, and from this terminal it would be at %s", h.model, now).
			WithHint("resume it with the key and base URL that you want")
	}
	p.notices = append(p.notices, fmt.Sprintf("the conversation of %s goes on with the model at %s, and no longer at %s", h.ID, now, h.model))
	return nil
}
