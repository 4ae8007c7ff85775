package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/boundary/risk"
	"agentgate/runner"
	"agentgate/store"
)

const howToAsk = "ask the operator to allow it under network in the policy, or to run a command outside with `agentgate request --reason TEXT -- COMMAND`"

// Decide implements [gateway.Warden].
func (n *network) Decide(ctx context.Context, r gateway.Request) (string, error) {
	if full, err := n.traffic.state(); err != nil {
		return "", unrecorded(err)
	} else if full {
		return "", forbidden("the record of the task's connections is full, so it can make no more; limits.output in the policy raises the limit")
	}
	if n.policy.Refuses(r.To) {
		return "", forbidden(store.Text("the agent's profile turns this down, by the rule " + r.Rule))
	}
	if r.Verdict == policy.Ask && n.asker == nil {
		r.Verdict, r.Rule = policy.Deny, r.Rule+", and this sandbox cannot ask"
	}
	judged := verdict(store.KindNetwork, []string{string(shorten(r.To.String(), 2000))}, "", policy.Ruling{Verdict: r.Verdict, Rule: r.Rule})
	switch r.Verdict {
	case policy.Ask:
		return n.ask(ctx, r, judged)
	case policy.Allow:
		if n.asker != nil && n.policy.HasRego() {
			n.asker.remember(judged, "")
		}
		return r.Rule, unrecorded(n.traffic.once(r.Rule, store.ByPolicy, judged))
	}
	return "", n.deny(ctx, r, judged)
}

func forbidden(why store.Text) error {
	return &gateway.Refusal{Code: http.StatusForbidden, Message: string(why)}
}

func unrecorded(err error) error {
	if err == nil {
		return nil
	}
	return &gateway.Refusal{Code: http.StatusServiceUnavailable, Message: fmt.Sprintf("nothing is let through while the journal cannot be written: %v", err)}
}

// deny records the first denial of a host by a rule as a verdict. Repeats, and
// a flood of hosts, are only among the connections.
func (n *network) deny(ctx context.Context, r gateway.Request, judged store.Judged) error {
	const mostVerdicts = 1000
	if n.denials.Load() < mostVerdicts {
		key := r.Rule + "\n" + r.To.Address()
		if !n.traffic.seen(key) {
			n.denials.Add(1)
		}
		if err := n.traffic.once(key, store.ByPolicy, judged); err != nil {
			return unrecorded(err)
		}
	}
	if n.denied != nil {
		n.denied(r.To.Address())
	}
	why := store.Text(fmt.Sprintf("%s is denied by the rule %s", shorten(r.To.String(), 200), r.Rule))
	if t := n.asker; t != nil {
		t.remember(judged, "")
		n.turnDown(ctx, refusal{why, true})
	}
	if slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, r.To.Host) {
		why += "; nothing in the sandbox listens there, and the operator's machine is " + policy.OperatorHost
	}
	return forbidden(why + "; " + howToAsk)
}

// turnDown does not return while on_deny ends the task, as an answer would let
// that go on until the kill arrives.
func (n *network) turnDown(ctx context.Context, no refusal) {
	if n.asker.turnedDown(no); no.denial && n.asker.rules().StopOnDeny() {
		<-ctx.Done()
	}
}

func (n *network) ask(ctx context.Context, r gateway.Request, judged store.Judged) (string, error) {
	const longestURL = 16 << 10
	t := n.asker
	n.mu.Lock()
	declined := n.declined
	n.mu.Unlock()
	if r.Registries && declined != nil {
		return "", declined
	} else if size := len(r.To.Method) + len(r.To.Path) + len(r.Query); size > longestURL {
		return "", &gateway.Refusal{Code: http.StatusRequestURITooLong, Message: fmt.Sprintf("a URL that the operator is to read may have %d bytes, and this has %d", longestURL, size)}
	}
	leave, err := t.quota.enter(t.policy.Limits(), 1, time.Now())
	if err != nil {
		return "", &gateway.Refusal{Code: http.StatusTooManyRequests, Message: string(joinSentences(runner.AsError(err).Message, runner.AsError(err).Hint))}
	}
	defer leave()
	t.recorder.Flush()
	n.traffic.flush()
	p, err := n.s.pass(ctx, t, judged, func() (store.Request, error) { return freezeNetwork(t, r), nil })
	if no, ok := errors.AsType[refusal](err); ok {
		n.turnDown(ctx, no)
		return "", n.refused(r, p, no)
	} else if ctx.Err() != nil && err != nil {
		return "", ctx.Err()
	} else if err == nil {
		err = n.s.letThrough(t.id, p.ID)
	}
	return string(approvedBy(p.ID).Rule), unrecorded(err)
}

func (n *network) refused(r gateway.Request, p store.Proposal, no refusal) error {
	text := func(next string) error {
		return forbidden(store.Text(fmt.Sprintf("%s (it asked for %s, by the rule %s); %s", no.why, p.Title, r.Rule, next)))
	}
	if !r.Registries || p.State != store.Denied {
		return text("trying again asks again")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.declined = text(howToAsk)
	return n.declined
}

func freezeNetwork(t *live, r gateway.Request) store.Request {
	network := &store.Network{Destination: destination(r.To), Query: store.Text(r.Query), Size: r.Size, Covers: store.ExtentRequest}
	frozen := store.Request{Kind: store.KindNetwork, Title: shorten(r.Question.String(), 200), Network: network, Grants: texts(r.Grants)}
	if r.Registries {
		network.Covers, frozen.Title = store.ExtentRegistries, "downloads from the project's package registries"
	} else if r.Question.Method == "" {
		network.Covers = store.ExtentHost
	}
	frozen.Risks = credentialRisks(t, r)
	for _, found := range risk.OfDestination(r.To.Host, r.To.Path+"?"+r.Query) {
		frozen.Risks = append(frozen.Risks, store.Risk{Code: found.Code, Message: store.Text(found.Message)})
	}
	return frozen
}

// approveNetwork is like the approval of an exec, but an install takes many
// requests one after another, so a yes to the registries holds for the task at least.
func (s *supervisor) approveNetwork(ctx context.Context, p store.Proposal, a runner.Approval, decision store.Decision) error {
	if p.Network.Covers == store.ExtentRegistries && len(p.Grants) > 0 && a.Scope != store.ScopeProject {
		a.Scope = store.ScopeTask
	}
	return s.approveExec(ctx, p, a, decision)
}

// forbidsNetwork reports whether nothing that waits for a proposal could pass any more.
func forbidsNetwork(rules *policy.Policy, n *store.Network) bool {
	r := rules.Network(policy.Destination{Host: string(n.Host), Port: n.Port, Method: string(n.Method), Path: string(n.Path)})
	return r.Verdict == policy.Deny
}
