package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/risk"
	"agentgate/store"
)

// disclosureRule sends such a request to the operator: no policy can allow one.
const disclosureRule = "a secret in a request takes a decision"

// requestDisclosure asks whether an HTTP request may take secrets out.
func (s *supervisor) requestDisclosure(ctx context.Context, id store.TaskID, d credential.Disclosure) error {
	t := s.liveTask(id)
	if t == nil {
		return errors.New("the task has ended")
	}
	leave, err := t.quota.enter(t.policy.Limits(), 1, time.Now())
	if err != nil {
		return err
	}
	defer leave()
	t.recorder.Flush()
	frozen := freezeDisclosure(d)
	judged := store.Judged{Kind: store.KindCredential, Subject: store.Words{string(frozen.Disclosure.Method), string(frozen.Disclosure.URL)}, Verdict: store.Ask, Rule: disclosureRule}
	p, err := s.pass(ctx, t, judged, func() (store.Request, error) { return frozen, nil })
	if no, ok := errors.AsType[refusal](err); ok {
		t.network.turnDown(ctx, no)
	}
	if err != nil {
		return err
	}
	return s.letThrough(t.id, p.ID)
}

func freezeDisclosure(d credential.Disclosure) store.Request {
	const listed, longest = 20, 2000
	frozen := &store.Disclosure{Method: shorten(d.Method, 20), Host: store.Text(d.Host), URL: shorten(d.URL, longest), Begun: d.Begun}
	for _, secret := range d.Secrets[:min(len(d.Secrets), listed)] {
		frozen.Secrets = append(frozen.Secrets, store.FoundSecret{What: store.Text(secret.What), Where: shorten(secret.Where, 100), Around: store.Text(secret.Around)})
	}
	frozen.More = len(d.Secrets) - len(frozen.Secrets)
	what := d.Secrets[0].What
	if len(d.Secrets) > 1 {
		what += fmt.Sprintf(" and %d more", len(d.Secrets)-1)
	}
	return store.Request{
		Kind: store.KindCredential, Title: store.Text(fmt.Sprintf("send %s to %s", what, d.Host)), Disclosure: frozen,
		Risks: store.Risks{{Code: risk.Secret, Message: store.Text(fmt.Sprintf("Whoever runs %s could use what is sent.", d.Host))}},
	}
}
