package supervisor

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"agentgate/boundary/risk"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// steps are the tool calls that an agent has told of.
type steps struct {
	mu sync.Mutex
	// recent are the last few, oldest first. The last inTurn of them are of this turn.
	recent        []store.Acted
	count, inTurn int
	// call is the last one's name. Claude Code tells of some twice.
	call store.Text
	// spent counts the bytes that are recorded.
	spent int64
}

// noteStep notes an agent's tool call, and returns what records it, up to the limit on output.
func (s *supervisor) noteStep(t *live, h wire.Hook) (record func()) {
	const kept, overhead = 16, 200
	masked := func(text store.Text, most int) store.Text { return shorten(t.masks.String(string(text)), most) }
	step := store.Acted{Tool: masked(h.Tool, 200), Subject: masked(h.Subject, subjectBytes), Reason: masked(h.Reason, 2000)}
	room, all := t.policy.Limits().Output, &t.steps
	all.mu.Lock()
	defer all.mu.Unlock()
	if h.Call != "" && h.Call == all.call {
		return func() {}
	}
	all.call = h.Call
	all.recent = append(all.recent[max(0, len(all.recent)-kept+1):], step)
	all.count, all.inTurn = all.count+1, min(all.inTurn+1, kept)
	if all.spent > room {
		return func() {}
	}
	all.spent += int64(overhead + len(step.Tool) + len(step.Subject) + len(step.Reason))
	step.Cut = all.spent > room
	return func() { t.record(s.journal, step) }
}

// forget ends a turn, so that its calls explain no later request.
func (s *steps) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inTurn = 0
}

// latest returns the count of calls, and the last few in brief.
func (s *steps) latest() (count int, recent []store.Acted) {
	const shown, longest = 5, 200
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, step := range s.recent[max(0, len(s.recent)-shown):] {
		step.Subject, step.Reason = shorten(string(step.Subject), longest), shorten(string(step.Reason), longest)
		recent = append(recent, step)
	}
	return s.count, recent
}

// explain gives a request that came with no reason the agent's own, with the
// call that it was given for: the last that names what is asked for, or else the last.
func (s *steps) explain(r store.Request) store.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := s.recent[len(s.recent)-s.inTurn:]
	name := nameOf(r)
	if r.Reason != "" || name == "" || len(turn) == 0 {
		return r
	}
	step := turn[len(turn)-1]
	for _, earlier := range slices.Backward(turn) {
		if strings.Contains(string(earlier.Subject), name) {
			step = earlier
			break
		}
	}
	r.Reason = store.Text(strings.TrimSpace(fmt.Sprintf("%s (in its call %s: %s)", step.Reason, step.Tool, shorten(string(step.Subject), 300))))
	for _, found := range risk.OfText("the reason", string(r.Reason)) {
		r.Risks = append(r.Risks, store.Risk{Code: found.Code, Message: store.Text(found.Message)})
	}
	return r
}

// nameOf returns the word by which a tool call would ask for a request, if there is one.
func nameOf(r store.Request) string {
	switch {
	case r.Exec != nil:
		return path.Base(string(r.Exec.Program))
	case r.Command != nil:
		return path.Base(r.Command.Args[0])
	case r.Network != nil:
		return string(r.Network.Host)
	}
	return ""
}
