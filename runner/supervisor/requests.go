package supervisor

import (
	"context"
	"errors"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// longestReason bounds a task's own words in a request.
const longestReason = 64 << 10

// A request is one call from a program in a sandbox. All of it is a claim.
type request struct {
	wire.Ask
	task *live
	conn *wire.Conn
}

// say prints a line on the asking program's standard error.
func (r request) say(line store.Text) {
	_, _ = r.conn.Writer(wire.Stderr).Write([]byte("agentgate: " + line + "\n")) // a hang-up ends the request
}

// acceptRequests serves a task's programs until its command ends. These routes
// are all that a sandbox can reach, and none of them decides anything.
func (s *supervisor) acceptRequests(t *live) {
	routes := map[wire.Op]handler{
		wire.OpRequest: serveRequest(t, s.metered(s.requestCommand)),
		wire.OpPropose: serveRequest(t, s.metered(s.requestChange)),
		wire.OpExec:    serveRequest(t, s.requestExec),
		wire.OpConnect: converse(t.network.serve),
	}
	// Calls that are never finished must not take memory without bound.
	slots := make(chan struct{}, t.policy.Limits().Pending+t.policy.Limits().NetworkConnections+8)
	for {
		select {
		case slots <- struct{}{}:
		case <-t.running.Done():
			return
		}
		conn, err := t.sandbox.Accept(t.running)
		if err != nil {
			return
		}
		t.workers.Go(func() {
			defer func() { <-slots }()
			conn.CloseWith(t.running)
			var op wire.Op
			_ = conn.Receive(&op) // garbage has no route
			dispatch(t.running, routes, op, conn)
		})
	}
}

// A requester serves one kind of request, and returns the asking program's exit.
type requester func(context.Context, request) (wire.Exit, error)

func serveRequest(t *live, do requester) handler {
	return converse(func(ctx context.Context, ask wire.Ask, conn *wire.Conn) error {
		if len(ask.Reason) > longestReason {
			return runner.Invalid.Errorf("a reason or message may have %d bytes, and this has %d", longestReason, len(ask.Reason)).WithHint("shorten it")
		}
		exit, err := do(untilHangUp(ctx, conn), request{ask, t, conn})
		if errors.Is(err, errRefused) {
			exit.Code = wire.ExitDenied
		} else if err != nil {
			return err
		}
		return conn.Send(exit)
	})
}

// metered counts a request against its task's quota.
func (s *supervisor) metered(do requester) requester {
	return func(ctx context.Context, r request) (wire.Exit, error) {
		t := r.task
		leave, err := t.quota.enter(t.policy.Limits().Pending, t.policy.Limits().RequestsPerMinute, time.Now())
		if err != nil {
			t.quota.noted.Do(func() {
				report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(err.Error())}))
			})
			return wire.Exit{}, err
		}
		defer leave()
		t.recorder.Flush()
		return do(ctx, r)
	}
}
