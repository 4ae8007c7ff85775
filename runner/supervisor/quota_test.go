package supervisor

import (
	"strings"
	"testing"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
)

func TestQuota(t *testing.T) {
	var q quota
	now := time.Now()
	try := func(after time.Duration, refusal string) (leave func()) {
		t.Helper()
		leave, err := q.enter(policy.Limits{Pending: 2, RequestsPerMinute: 3}, 1, now.Add(after))
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(string(runner.AsError(err).Hint), refusal) {
			t.Fatalf("after %s: got %v, want %q", after, err, refusal)
		}
		return leave
	}
	first, second := try(0, ""), try(time.Second, "")
	try(time.Second, "limits.pending")
	first()
	second()
	try(time.Second, "")()
	try(59*time.Second, "limits.requests_per_minute")
	try(time.Minute, "")
}
