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
	// afterwards takes work that the asker need not wait for. It is done before the task's end is recorded.
	afterwards func(func())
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
		wire.OpTools:   s.serveTools(t),
		wire.OpHook:    s.serveHook(t),
		wire.OpExec:    serveRequest(t, s.requestExec),
		wire.OpConnect: converse(t.network.serve),

		wire.OpStartChild: serveRequest(t, s.metered(s.requestChild)),
		wire.OpWaitChild:  serveRequest(t, s.metered(s.waitForChild)),
		wire.OpStopChild:  serveRequest(t, s.metered(s.stopForParent)),
		wire.OpSend:       serveRequest(t, s.metered(s.requestMessage)),
		wire.OpReceive:    serveRequest(t, s.metered(s.receiveMessage)),
	}
	// Calls that are never finished must not take memory without bound.
	slots := make(chan struct{}, t.policy.Limits().Pending*2+t.policy.Limits().NetworkConnections+8)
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
		ctx = untilHangUp(ctx, conn)
		// A hang-up closes only half of a stream, and a write to the rest would wait.
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		var rest []func()
		defer func() {
			for _, work := range rest {
				work()
			}
		}()
		exit, err := do(ctx, request{ask, t, conn, func(work func()) { rest = append(rest, work) }})
		if errors.Is(err, errRefused) {
			if t.halted.Err() != nil {
				<-ctx.Done() // an answer would let the task go on until the kill arrives
				return nil
			}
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
		leave, err := s.enter(r.task, weight(r.Ask))
		if err != nil {
			return wire.Exit{}, err
		}
		defer leave()
		return do(ctx, r)
	}
}

// enter takes a request that counts as so many into a task's quota.
func (s *supervisor) enter(t *live, count int64) (leave func(), err error) {
	if leave, err = t.quota.enter(t.policy.Limits(), count, time.Now()); err != nil {
		t.quota.noted.Do(func() {
			report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(err.Error())}))
		})
		return nil, err
	}
	t.recorder.Flush()
	return leave, nil
}

// paced is metered for execs. A program cannot be told to try again, so it waits
// for its turn, and under a quota of its own so that the task can still ask.
func paced(ctx context.Context, r request, do func() (wire.Exit, error)) (wire.Exit, error) {
	t := r.task
	for {
		if leave, err := t.execQuota.enter(t.policy.Limits(), weight(r.Ask), time.Now()); err == nil {
			defer leave()
			t.recorder.Flush()
			return do()
		}
		select {
		case <-ctx.Done():
			return wire.Exit{}, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// weight is how many requests one counts as, so that the quota bounds bytes too.
func weight(ask wire.Ask) int64 {
	const unit = 16 << 10
	size := len(ask.Reason) + len(ask.Dir) + len(ask.Program) + len(ask.Family.Text)
	for _, arg := range ask.Command {
		size += len(arg) + 1
	}
	return int64(1 + size/unit)
}
