package supervisor

import (
	"sync"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// steps are the tool calls that an agent has told of.
type steps struct {
	mu sync.Mutex
	// recent are the last few of this turn, oldest first.
	recent []store.Acted
	// spent counts the bytes that are recorded.
	spent int64
}

// noteStep records an agent's tool call, up to the limit on output.
func (s *supervisor) noteStep(t *live, h wire.Hook) {
	const kept, overhead = 16, 200
	step := store.Acted{Tool: shorten(string(h.Tool), 200), Subject: shorten(string(h.Subject), subjectBytes), Reason: shorten(string(h.Reason), 2000)}
	room := t.policy.Limits().Output
	t.steps.mu.Lock()
	t.steps.recent = append(t.steps.recent[max(0, len(t.steps.recent)-kept+1):], step)
	full := t.steps.spent > room
	t.steps.spent += int64(overhead + len(step.Tool) + len(step.Subject) + len(step.Reason))
	step.Cut = t.steps.spent > room
	t.steps.mu.Unlock()
	if !full {
		t.record(s.journal, step)
	}
}

func (s *steps) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = nil
}
