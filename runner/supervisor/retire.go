package supervisor

import (
	"agentgate/runner"
	"agentgate/runner/internal/wire"
)

// makeWay leaves for another build, unless that would cut work short.
func (s *supervisor) makeWay(conn *wire.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var work wire.Work
	if !s.retiring {
		work = wire.Work{Tasks: len(s.live), Others: len(s.checking) + s.calls}
	}
	if conn.Send(work) != nil || work != (wire.Work{}) {
		conn.Close()
		return
	}
	s.retiring, s.closing = true, true
	s.farewells = append(s.farewells, conn)
	s.activity.end()
}

// countCall counts a call as work until done is called. One that only looks on is
// none, or an open console would keep an old supervisor for ever.
func (s *supervisor) countCall(op wire.Op) (done func(), err error) {
	if op == wire.OpWatch || op == wire.OpReview || op == wire.OpStatus {
		return func() {}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retiring {
		return nil, runner.Failed.Errorf("the supervisor is being replaced by another build").WithHint("nothing was done, so try again")
	}
	s.calls++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls--
	}, nil
}
