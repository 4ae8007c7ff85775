package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/crash"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// changeRule sends every change to the operator: no policy can allow one.
const changeRule = "every change is reviewed"

// An offer is a call to propose a task's changes so far.
type offer struct {
	by      store.Actor
	message store.Text
	ignored []store.Text
	// blocking is set if a program in the task will wait for the decision.
	blocking bool
	// yields is set if it must not replace a change that is being reviewed.
	yields bool
	// denied takes in what was denied and is still staged.
	denied bool
	// env serves the checks that run by themselves. Without it none does.
	env []string
}

type offerResult struct {
	runner.Offered
	omitted []store.Omission
}

func (s *supervisor) offerForOperator(ctx context.Context, from wire.From[runner.Offer]) (runner.Offered, error) {
	result, err := s.offerTask(ctx, from.Request.Task, offer{by: s.operator, ignored: from.Request.Ignored, denied: from.Request.Denied, env: from.Env})
	return result.Offered, err
}

// offerTask proposes the changes of a task, whether it is live or has ended.
func (s *supervisor) offerTask(ctx context.Context, id store.TaskID, o offer) (result offerResult, err error) {
	err = s.withStage(ctx, id, func(h *history, st stage.Stage) (err error) {
		result, err = s.offerFrom(ctx, h, st, o)
		if ctx.Err() == nil {
			s.markEnded(h, result, err)
		}
		return err
	})
	if errors.Is(err, errNoStage) {
		err = nil
	}
	return result, err
}

func (s *supervisor) tidySoon(id store.TaskID) { s.activity.spawn(func() { report(s.tidy(id)) }) }

// offerFrom freezes a stage's changes into a proposal, which replaces the task's
// pending one. The caller holds the stage's lock.
func (s *supervisor) offerFrom(ctx context.Context, h *history, st stage.Stage, o offer) (offerResult, error) {
	defer s.decisions.lock(h.ID)()
	return s.offerLocked(ctx, h.ID, st, o)
}

func (s *supervisor) offerLocked(ctx context.Context, id store.TaskID, st stage.Stage, o offer) (result offerResult, err error) {
	if err := s.payArrears(); err != nil {
		return result, err
	}
	h, err := s.history(ctx, id) // a decision may have moved its bases
	if err != nil {
		return result, err
	}
	if reopened := change.Reopened(h.bases); o.denied && len(reopened) > 0 {
		if err := s.journal.Append(id, o.by, store.Settled{Bases: reopened}); err != nil {
			return result, err
		}
		h.rebase(reopened)
	}
	work, err := s.work(h, st)
	if err != nil {
		return result, err
	}
	options := change.Options{Message: o.message, Ignored: slices.Clone(o.ignored), Since: h.settled, NameDenied: h.Agent != ""}
	old, replacing := s.board.pendingChange(id)
	if replacing {
		for _, file := range old.Files {
			options.Ignored = append(options.Ignored, file.Path) // what was taken stays taken
		}
		if o.by == s.operator && !h.State.Live() {
			options.Message = old.Reason
		}
	}
	crash.At("collecting")
	frozen, err := work.Request(ctx, options)
	if err != nil {
		return result, err
	}
	result.omitted, result.Notices = frozen.Omitted, change.Notices(frozen.Change)
	if replacing && sameChange(old, frozen, o.message) {
		result.Proposal = &old
		return result, nil
	}
	if o.yields && s.reviews.open(id, s.board) {
		return result, errReviewed
	}
	if t := s.liveTask(id); t != nil {
		t.lookout.changed(frozen.Change, work.Snapshot.Files)
	}
	if result.Proposal, err = s.recordOffer(ctx, id, o, frozen, result.Notices); result.Proposal != nil {
		s.checkUnasked(h, *result.Proposal, o.env)
	}
	return result, err
}

func sameChange(old store.Proposal, now store.Request, message store.Text) bool {
	return (message == "" || message == old.Reason) &&
		store.Request{Change: old.Change}.Sum(0) == store.Request{Change: now.Change}.Sum(0)
}

// recordOffer writes the verdicts on a change and its proposal, if it has
// anything to decide, in one step with the end of the one that it replaces.
func (s *supervisor) recordOffer(ctx context.Context, id store.TaskID, o offer, frozen store.Request, notices []store.Text) (*store.Proposal, error) {
	var events []store.Event
	for _, omission := range frozen.Omitted {
		if omission.Why == store.OmittedPolicy {
			events = append(events, store.Judged{Kind: store.KindChange, Subject: store.Words{string(omission.Path)}, Verdict: store.Deny, Rule: omission.Rule})
		}
	}
	for _, notice := range notices {
		events = append(events, store.Notice{Text: notice})
	}
	var proposed store.Proposed
	why := store.Text("the task took its changes back")
	if !change.Empty(frozen.Change) {
		proposed = s.proposal(id, frozen, changeRule, o.blocking)
		why = store.Text(fmt.Sprintf("replaced by %s", proposed.Proposal))
	}
	if old, ok := s.board.pendingChange(id); ok {
		events = append(events, cancellation(old, why))
	}
	if proposed.Proposal != 0 {
		judged := store.Judged{Kind: store.KindChange, Verdict: store.Ask, Rule: changeRule}
		for _, file := range frozen.Files {
			judged.Subject = append(judged.Subject, string(file.Path))
		}
		events = append(events, judged, proposed)
	}
	if len(events) == 0 {
		return nil, nil
	}
	if err := s.journal.Append(id, o.by, events...); err != nil || proposed.Proposal == 0 {
		return nil, err
	}
	p, err := s.journal.Proposal(context.WithoutCancel(ctx), proposed.Proposal)
	return &p, err
}
