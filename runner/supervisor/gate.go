package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentgate/boundary/policy"
	"agentgate/boundary/risk"
	"agentgate/boundary/tool"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// pass takes a request that policy does not allow, and whose asker waits, down
// the one path: verdict, journal, proposal, operator. It returns the proposal
// if that is approved, and otherwise a [refusal] for the asker. Freeze is called
// only if the operator is asked. The caller records an approval's outcome.
func (s *supervisor) pass(ctx context.Context, t *live, judged store.Judged, freeze func() (store.Request, error)) (store.Proposal, error) {
	if judged.Verdict == store.Deny {
		if err := s.journal.Append(t.id, store.ByPolicy, judged); err != nil {
			return store.Proposal{}, err
		}
		t.remember(judged, "")
		return store.Proposal{}, refusal{denial(judged), true}
	}
	frozen, err := freeze()
	if err != nil {
		notice := store.Notice{Text: store.Text(fmt.Sprintf("a request could not be proposed: %v", err))}
		return store.Proposal{}, cmp.Or(s.journal.Append(t.id, store.ByTask, judged, notice), err)
	}
	proposed := s.proposal(t.id, t.steps.explain(frozen), judged.Rule, true)
	if err := s.journal.Append(t.id, store.ByTask, judged, proposed); err != nil {
		return store.Proposal{}, err
	}
	if wait := t.rules().Expire(); wait > 0 {
		defer time.AfterFunc(wait, func() { report(s.expire(t.id, proposed, wait)) }).Stop()
	}
	p, err := s.await(ctx, t, proposed.Proposal, proposed.Request.Title)
	if err != nil {
		// A yes that comes after the asker has gone must run nothing.
		return p, errors.Join(err, s.withdraw(t.id, proposed.Proposal))
	}
	t.remember(judged, p.State)
	switch p.State {
	case store.Approved:
		return p, nil
	case store.Cancelled:
		return p, refusal{why: news(p)}
	default:
		return p, refusal{news(p), true}
	}
}

// A refusal is a no, in words for the asker. Tell the asker, and then the task
// with [live.turnedDown], which may end it.
type refusal struct {
	why store.Text
	// denial is unset if nobody said no, as for a cancelled proposal.
	denial bool
}

func (r refusal) Error() string { return string(r.why) }

func (t *live) turnedDown(no refusal) {
	if no.denial {
		t.denied(no.why)
	}
}

// passCommand is [supervisor.pass] for a command line, whose asker it tells of
// a no. Freeze gives the part that is the kind's own.
func (s *supervisor) passCommand(ctx context.Context, r request, kind store.Kind, ruling policy.Ruling, freeze func() (store.Request, error)) (store.Proposal, error) {
	p, err := s.pass(ctx, r.task, verdict(kind, r.Command, r.Reason, ruling), func() (store.Request, error) {
		frozen, err := freeze()
		return describe(frozen, kind, r.Ask, ruling), err
	})
	if no, ok := errors.AsType[refusal](err); ok {
		r.say(no.why)
		r.task.turnedDown(no)
		return p, errRefused
	}
	return p, err
}

// describe adds what the previews of all command lines share.
func describe(r store.Request, kind store.Kind, ask wire.Ask, ruling policy.Ruling) store.Request {
	const titleBytes = 200
	r.Kind, r.Title, r.Reason = kind, shorten(ask.Command.String(), titleBytes), ask.Reason
	for _, part := range ruling.Parts {
		if part.Rule == "" {
			continue // a wrapper such as env, which goes by what it starts
		}
		r.Parts = append(r.Parts, store.Part{Text: store.Text(part.String()), Verdict: store.Verdict(part.Verdict), Rule: store.Text(part.Rule), Decided: part.Decided})
	}
	for _, found := range append(risk.OfCommand(ask.Command), risk.OfText("the reason", string(ask.Reason))...) {
		r.Risks = append(r.Risks, store.Risk{Code: found.Code, Message: store.Text(found.Message)})
	}
	return r
}

func (s *supervisor) expire(task store.TaskID, p store.Proposed, after time.Duration) error {
	defer s.decisions.lock(task)()
	err := s.journal.Append(task, store.ByPolicy, store.Decision{
		Proposal: p.Proposal, State: store.Expired, Digest: p.Digest, Rule: p.Rule, Reason: store.Text(fmt.Sprintf("nobody decided it within %s", after)),
	})
	if errors.Is(err, store.ErrRefused) {
		return nil // the operator was first
	}
	return err
}

// errRefused stands for a no that the asker has been told of.
var errRefused = errors.New("refused")

// subjectBytes is how much of a request a verdict repeats. A proposal holds all of it.
const subjectBytes = 16 << 10

func verdict(kind store.Kind, subject []string, reason store.Text, ruling policy.Ruling) store.Judged {
	return store.Judged{Kind: kind, Subject: store.Words(subject).Cut(subjectBytes), Reason: reason, Verdict: store.Verdict(ruling.Verdict), Rule: store.Text(ruling.Rule)}
}

// proposal gives a request its id and digest.
func (s *supervisor) proposal(task store.TaskID, r store.Request, rule store.Text, blocking bool) store.Proposed {
	if r.Risks == nil {
		r.Risks = []store.Risk{}
	}
	return store.Proposed{Proposal: s.journal.NewProposal(), Digest: r.Sum(task), Rule: rule, Blocking: blocking, Request: r}
}

// await is [supervisor.decided] for a task that is blocked, and whose clock stands still.
func (s *supervisor) await(ctx context.Context, t *live, id store.ProposalID, title store.Text) (store.Proposal, error) {
	defer t.wait()()
	defer tool.Waiting(ctx, id.String()+" waits for the operator")()
	t.notifyOf(id, "waits for your decision", title)
	return s.decided(ctx, id)
}

// decided waits until a proposal is decided and, if it is an approved change, applied.
func (s *supervisor) decided(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	box, unsubscribe := s.board.subscribe(id)
	defer unsubscribe()
	p, err := s.journal.Proposal(ctx, id)
	for err == nil && (p.State == store.Pending || landing(p)) {
		update, waitErr := s.board.next(ctx, box)
		if err = waitErr; len(update.Proposals) > 0 {
			p = update.Proposals[0]
		}
	}
	return p, err
}

// landing reports whether a change is approved and not yet applied.
func landing(p store.Proposal) bool {
	return p.Kind == store.KindChange && p.State == store.Approved && (p.Outcome == nil || p.Outcome.Error != "")
}

// withdraw ends a proposal whose asker has gone.
func (s *supervisor) withdraw(task store.TaskID, id store.ProposalID) error {
	const why = "the program that asked stopped waiting"
	defer s.decisions.lock(task)()
	p, err := s.journal.Proposal(context.Background(), id)
	switch {
	case err != nil:
		return err
	case p.State == store.Pending:
		return s.recordPast(task, cancellation(p, why))
	case p.State == store.Approved:
		return s.recordPast(task, store.Outcome{Proposal: id, Error: why + ", so nothing was run"})
	}
	return nil
}

func cancellation(p store.Proposal, why store.Text) store.Decision {
	return store.Decision{Proposal: p.ID, State: store.Cancelled, Digest: p.Digest, Rule: p.Rule, Reason: why}
}

// denied halts a task whose policy stops it at the first denial.
func (t *live) denied(why store.Text) {
	if t.rules().StopOnDeny() {
		t.halt(halt{store.Stopped, wire.ExitDenied, "on_deny is stop, and " + why})
	}
}

// refused is denied for a proposal that was not approved.
func (t *live) refused(p store.Proposal) {
	if p.State == store.Denied || p.State == store.Expired {
		t.denied(news(p))
	}
}
