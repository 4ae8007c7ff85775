package supervisor

import (
	"testing"

	"agentgate/boundary/policy"
)

func TestAllowsDoNotPushADenialOutOfTheHistory(t *testing.T) {
	history := []policy.Event{{Verdict: policy.Deny}}
	for range 500 {
		history = withEvent(history, policy.Event{Verdict: policy.Allow})
	}
	if len(history) != 200 || history[0].Verdict != policy.Deny {
		t.Errorf("%d events are kept, and the first is %s", len(history), history[0].Verdict)
	}
}
