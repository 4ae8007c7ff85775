package supervisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentgate/boundary/policy"
	"agentgate/boundary/risk"
	"agentgate/boundary/tool"
	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// longestToolRequest bounds what is put to the operator, as a proposal holds it whole.
const longestToolRequest = wire.FromGuest

// Admit takes a call down the one path, and records it if it may be made.
func (h *toolHost) Admit(ctx context.Context, call tool.Call) (finish func(tool.Result) error, err error) {
	t := h.task
	leave, err := h.enter(t, weight(wire.Ask{Command: []string{string(call.Masked)}}))
	if err != nil {
		return nil, withHint(err)
	}
	defer leave()
	if err := h.spend(len(call.Masked)); err != nil {
		return nil, err
	}
	ruling, grantable := t.rules().Tool(call.Name, call.Arguments, h.grantedRules(t, store.KindTool))
	if call.Secret != "" && ruling.Verdict != policy.Deny {
		ruling, grantable = policy.Ruling{Verdict: policy.Ask, Rule: "the arguments hold " + call.Secret}, false
	}
	ruling.Rule = h.Mask(ruling.Rule) // a Rego rule may quote an argument
	judged := verdict(store.KindTool, toolSubject(call), "", ruling)
	if ruling.Verdict == policy.Allow {
		t.remember(judged, "")
		return h.begin(call, judged.Rule, 0, judged)
	}
	p, err := h.pass(ctx, t, judged, func() (store.Request, error) { return freezeCall(call, grantable) })
	if no, ok := errors.AsType[refusal](err); ok {
		t.turnedDown(no)
		t.holdIfHalted(ctx)
	}
	if err != nil {
		return nil, withHint(err)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), h.withdraw(t.id, p.ID))
	}
	return h.begin(call, approvedBy(p.ID).Rule, p.ID)
}

// holdIfHalted keeps an answer from a task that is being ended, as that would
// let it go on until the kill arrives.
func (t *live) holdIfHalted(ctx context.Context) {
	if t.halted.Err() != nil {
		<-ctx.Done()
	}
}

// toolSubject is a call as a verdict and Rego's history have it.
func toolSubject(call tool.Call) []string {
	if len(call.Masked) == 0 {
		return []string{call.Name}
	}
	return []string{call.Name, string(shorten(string(call.Masked), 2000))}
}

func freezeCall(call tool.Call, grantable bool) (store.Request, error) {
	if len(call.Masked) > longestToolRequest {
		return store.Request{}, runner.Invalid.Errorf("a call that waits for the operator may have %d bytes of arguments, and this has %d",
			longestToolRequest, len(call.Masked)).WithHint("make several smaller calls")
	}
	r := toolRequest(call.Server, shorten(call.Name+" "+string(call.Masked), 200))
	r.Tool.Call = &store.ToolCall{
		Name: store.Text(call.Name), Arguments: store.Text(call.Masked),
		Description: shorten(call.Description, longestReason), Definition: call.Sum,
	}
	if grantable {
		r.Grants = []store.Text{store.Text(call.Name)}
	}
	if call.Secret != "" {
		r.Risks = append(r.Risks, store.Risk{Code: risk.Secret, Message: store.Text("An argument holds " + call.Secret + ". It is masked here, and the server will get it.")})
	} else if !bytes.Equal(call.Masked, call.Input) {
		r.Risks = append(r.Risks, store.Risk{Code: risk.Secret, Message: "Part of an argument is masked here, and the server will get it as the task wrote it."})
	}
	for _, found := range risk.OfText("an argument", string(call.Masked)) {
		r.Risks = append(r.Risks, store.Risk{Code: found.Code, Message: store.Text(found.Message)})
	}
	return r, nil
}

func toolRequest(server policy.ToolServer, title store.Text) store.Request {
	return store.Request{Kind: store.KindTool, Title: title, Tool: &store.Tool{
		Server: server.Name, Command: server.Command, URL: store.Text(server.URL), OnHost: server.OnHost,
		Network: texts(server.Network), Credentials: texts(server.Credentials),
	}}
}

// begin records a call after the given events. Approval is zero if a rule let it.
func (h *toolHost) begin(call tool.Call, rule store.Text, approval store.ProposalID, events ...store.Event) (func(tool.Result) error, error) {
	called := store.Called{Call: int(h.calls.Add(1)), Name: store.Text(call.Name), Rule: rule}
	var err error
	if called.Input, err = h.keep(call.Masked); err == nil {
		err = h.journal.Append(h.task.id, store.ByTask, append(events, called)...)
	}
	if err != nil {
		if approval != 0 {
			report(h.recordPast(h.task.id, store.Outcome{Proposal: approval, Error: "the call could not be recorded, so it was not made"}))
		}
		return nil, fmt.Errorf("the call could not be recorded, so it was not made: %w", err)
	}
	began := time.Now()
	return func(result tool.Result) error {
		answered := store.Answered{Call: called.Call, Name: called.Name, Failed: result.Failed, Cleared: result.Cleared, Took: time.Since(began)}
		_ = h.spend(len(result.Output)) // it is the next call that is refused
		var unkept error
		answered.Output, unkept = h.keep(result.Output)
		if err := errors.Join(result.Err, unkept); err != nil {
			answered.Error = store.Text(err.Error())
		}
		events := []store.Event{answered}
		if approval != 0 {
			events = append(events, store.Outcome{Proposal: approval, Error: answered.Error, Result: answered.Output})
		}
		return errors.Join(unkept, h.recordPast(h.task.id, events...))
	}, nil
}

func (h *toolHost) Refused(call tool.Call, why string) {
	leave, err := h.enter(h.task, 1)
	if err != nil {
		return // that the task floods is recorded
	}
	defer leave()
	if h.spend(len(why)) == nil {
		judged := store.Judged{Kind: store.KindTool, Subject: toolSubject(call), Verdict: store.Deny, Rule: store.Text(why)}
		h.task.remember(judged, "")
		report(h.journal.Append(h.task.id, store.BySupervisor, judged))
	}
}

// spend counts bytes against the limit on what is recorded of a task's tools.
// What is not recorded is not done, so past it there are no more calls.
func (h *toolHost) spend(bytes int) error {
	const overhead = 500
	limit, cost := h.task.policy.Limits().Output, int64(bytes+overhead)
	spent := h.spent.Add(cost)
	if spent <= limit {
		return nil
	}
	err := fmt.Errorf("the task's tool calls have met the limit of %d recorded bytes, which limits.output in the policy raises", limit)
	if spent-cost <= limit {
		h.Notice(err.Error())
	}
	return err
}

func (s *supervisor) approveTool(ctx context.Context, p store.Proposal, a runner.Approval, decision store.Decision) error {
	if p.Tool.Call == nil {
		return s.approveChanges(ctx, p, decision)
	}
	return s.approveExec(ctx, p, a, decision)
}

func forbidsTool(rules *policy.Policy, r *store.Tool) bool {
	if r.Call == nil {
		return !slices.ContainsFunc(r.Changes, func(c store.ToolChange) bool { return rules.ToolByName(string(c.Name)).Verdict != policy.Deny })
	}
	arguments, _ := policy.ParseArguments([]byte(r.Call.Arguments)) // without any, a rule on them denies
	ruling, _ := rules.Tool(string(r.Call.Name), arguments, nil)
	return ruling.Verdict == policy.Deny
}
