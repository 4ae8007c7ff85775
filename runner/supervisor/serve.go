package supervisor

import (
	"context"
	"errors"
	"net"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/socket"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A handler serves one call. The error that it returns is sent to the caller.
type handler func(context.Context, *wire.Conn) error

func (s *supervisor) routes() map[wire.Op]handler {
	j := s.journal
	return map[wire.Op]handler{
		wire.OpTasks:     answer(func(ctx context.Context, _ wire.None) ([]store.Task, error) { return j.Tasks(ctx) }),
		wire.OpTask:      answer(j.Task),
		wire.OpProposal:  answer(j.Proposal),
		wire.OpProposals: answer(j.Proposals),
		wire.OpRecords:   answer(j.Records),
		wire.OpAudit:     answer(j.Audit),
		wire.OpAttest:    answer(j.Attest),
		wire.OpOriginals: answer(j.Originals),
		wire.OpPrune:     answer(s.prune),
		wire.OpContent:   converse(s.sendContent),
		wire.OpWatch:     converse(s.watch),

		wire.OpRun:     converse(s.run),
		wire.OpAttach:  converse(s.attach),
		wire.OpForward: converse(s.forward),
		wire.OpSignal:  obey(s.signal),
		wire.OpWait:    answer(s.wait),
		wire.OpStop:    answer(s.stop),
		wire.OpPause:   obey(func(ctx context.Context, id store.TaskID) error { return s.pause(ctx, s.operator, id, true) }),
		wire.OpGoOn:    obey(s.goOn),
		wire.OpRemove:  obey(s.remove),

		wire.OpOffer:   answer(s.offerForOperator),
		wire.OpRefresh: answer(s.refresh),
		wire.OpReview:  answer(s.review),
		wire.OpOutlook: answer(s.outlook),
		wire.OpCheck:   answer(s.check),
		wire.OpApprove: answer(s.approve),
		wire.OpDeny:    answer(s.deny),
		wire.OpUndo:    answer(s.undo),

		wire.OpGrants: answer(func(context.Context, wire.None) ([]runner.Grant, error) { return s.standingGrants(), nil }),
		wire.OpRevoke: obey(s.revoke),
		wire.OpTighten: answer(func(ctx context.Context, t runner.Tightening) (store.Task, error) {
			return s.tighten(ctx, s.operator, t)
		}),

		wire.OpCaches:       answer(func(context.Context, wire.None) ([]runner.Cache, error) { return s.caches.List(), nil }),
		wire.OpRemoveCaches: answer(s.removeCaches),

		wire.OpTrustOf: answer(s.trustOf),
		wire.OpTrust:   obey(s.trust),
		wire.OpDoctor:  answer(s.doctor),
		wire.OpStatus:  answer(s.status),
	}
}

func (s *supervisor) accept(listener *net.UnixListener) {
	routes := s.routes()
	for {
		raw, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			report(err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some calls end
			continue
		}
		s.activity.spawn(func() { s.serve(raw, routes) })
	}
}

func (s *supervisor) serve(raw *net.UnixConn, routes map[wire.Op]handler) {
	conn := wire.New(raw, wire.FromOperator)
	// When the supervisor leaves, a client has a moment to take its last words.
	defer context.AfterFunc(s.life, func() { _ = raw.SetDeadline(time.Now().Add(time.Second)) })()
	var op wire.Op
	if socket.CheckPeer(raw) != nil || conn.Send(s.greeting) != nil || conn.Receive(&op) != nil {
		conn.Close()
		return
	}
	if op == wire.OpShutdown && conn.Receive(&wire.None{}) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.farewells = append(s.farewells, conn)
		s.activity.end()
		return
	}
	if op == wire.OpRetire && conn.Receive(&wire.None{}) == nil {
		s.makeWay(conn)
		return
	}
	done, err := s.countCall(op)
	if err != nil {
		fail(conn, err)
		conn.Close()
		return
	}
	defer done()
	dispatch(s.life, routes, op, conn)
}

func dispatch(ctx context.Context, routes map[wire.Op]handler, op wire.Op, conn *wire.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	handle, ok := routes[op]
	if !ok {
		fail(conn, runner.Failed.Errorf("this supervisor, of version %s, has no call %.40q", runner.Version(), op).
			WithHint("run `agentgate daemon stop`, and try again"))
	} else if err := handle(ctx, conn); err != nil && !errors.Is(err, context.Canceled) {
		fail(conn, err)
	}
}

func fail(conn *wire.Conn, err error) {
	e := runner.AsError(err)
	_ = conn.Fail(wire.RemoteError{Code: string(e.Code), Message: e.Message, Hint: e.Hint}) // the caller may be gone
}

// converse makes a handler of a function that has the connection to itself.
func converse[Request any](do func(context.Context, Request, *wire.Conn) error) handler {
	return func(ctx context.Context, conn *wire.Conn) error {
		var request Request
		if err := conn.Receive(&request); err != nil {
			return err
		}
		return do(ctx, request, conn)
	}
}

// answer makes a handler of a function with one reply.
func answer[Request, Reply any](do func(context.Context, Request) (Reply, error)) handler {
	return converse(func(ctx context.Context, request Request, conn *wire.Conn) error {
		reply, err := do(untilHangUp(ctx, conn), request)
		if err != nil {
			return err
		}
		return conn.Send(reply)
	})
}

// obey makes a handler of a function with no reply.
func obey[Request any](do func(context.Context, Request) error) handler {
	return answer(func(ctx context.Context, request Request) (wire.None, error) { return wire.None{}, do(ctx, request) })
}

// untilHangUp returns a context that ends with a connection on which the caller
// has nothing more to say.
func untilHangUp(ctx context.Context, conn *wire.Conn) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = conn.Next()
	}()
	return ctx
}

func (s *supervisor) sendContent(ctx context.Context, digest store.Digest, conn *wire.Conn) error {
	content, err := s.journal.Content(ctx, digest)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := conn.Send(wire.None{}); err != nil {
		return err
	}
	return conn.SendData(content)
}
