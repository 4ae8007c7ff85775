package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

// A run is a server from one start to its end. One goroutine owns it, which
// reads the server's list whenever that is out of date.
type run struct {
	server *server
	life   context.Context
	end    context.CancelCauseFunc
	// session is set before the first list is read.
	session *mcp.ClientSession
	wake    chan struct{}
	// over is closed once the server is gone, and err says why it is.
	over chan struct{}
	err  error

	mu sync.Mutex
	// fresh is closed when a list that was asked for after its making is read.
	// It is replaced when the list is outdated while it is read, or after that.
	fresh   chan struct{}
	reading bool
	// listeners take the progress of calls, by token.
	listeners map[string]func(*mcp.ProgressNotificationParams)
	calls     int
}

// A silence is the cause of a request's end when the server lets its time pass.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("it did not answer within %s, which its timeout in the policy raises", time.Duration(s))
}

var errEnded = errors.New("it ended")

func (s *server) start() *run {
	r := &run{
		server: s, wake: make(chan struct{}, 1), over: make(chan struct{}), fresh: make(chan struct{}),
		listeners: map[string]func(*mcp.ProgressNotificationParams){},
	}
	r.life, r.end = context.WithCancelCause(s.gateway.life)
	s.gateway.workers.Go(func() {
		err := r.serve()
		r.end(err)
		r.err = errors.New(s.gateway.scrubText(fmt.Sprintf("the tool server %s failed: %v", s.spec.Name, err)))
		failed := s.gateway.life.Err() == nil && !errors.Is(err, errBarred) && !errors.Is(err, errNarrowed)
		if failed {
			s.gateway.host.Notice(r.err.Error())
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if failed {
			s.failures++
		}
		close(r.over)
	})
	return r
}

// serve returns why the run is over.
func (r *run) serve() (err error) {
	g, spec := r.server.gateway, r.server.spec
	link, err := g.host.Start(r.life, spec)
	if err != nil {
		return err
	}
	defer func() {
		if cause := context.Cause(r.life); cause != nil {
			err = cause
		} else if link.Stream != nil {
			err = r.endOf(err)
		}
		if r.end(err); r.session != nil {
			r.session.Close()
		}
		if words := link.Stop(); words != "" {
			err = fmt.Errorf("%w; %s", err, words)
		}
	}()
	if err := r.connect(link); err != nil {
		return err
	}
	g.workers.Go(func() { r.end(r.endOf(r.session.Wait())) })
	// A server that announces change upon change gets only so much attention.
	for pace := rate.NewLimiter(5, 20); pace.Wait(r.life) == nil; {
		if err := r.refresh(); err != nil {
			return err
		}
		select {
		case <-r.wake:
		case <-r.life.Done():
		}
	}
	return r.life.Err()
}

// endOf says why a connection is closed.
func (r *run) endOf(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.EPIPE) {
		return errEnded
	}
	// The SDK has only words for an event that is past the limit.
	if _, long := errors.AsType[tooLong](err); long || strings.Contains(err.Error(), "SSE event exceeded") {
		return tooLong{limit: r.server.gateway.limit}
	}
	return err
}

// briefly bounds what a server is expected to do at once: start, and list its tools.
func (r *run) briefly(do func(context.Context) error) error {
	patience := min(r.server.spec.Timeout, 2*time.Minute)
	ctx, cancel := context.WithTimeoutCause(r.life, patience, silence(patience))
	defer cancel()
	err := do(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *run) connect(link Link) error {
	g := r.server.gateway
	var way mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: r.server.spec.URL, MaxEventSize: g.limit, MaxRetries: 2,
		HTTPClient: &http.Client{Transport: bounded{link.Transport, g.limit}},
	}
	if link.Stream != nil {
		way = transport{serverLines{newLines(link.Stream, g.limit)}}
	}
	client := mcp.NewClient(g.self, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { r.outdate() },
		ProgressNotificationHandler: r.hear,
		MultiRoundTrip:              &mcp.MultiRoundTripOptions{Disabled: true},
	})
	// The SDK subscribes to changes in the background, so one that comes between
	// the first list and the subscription is announced to nobody.
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				r.outdate()
			}
			return next(ctx, method, request)
		}
	})
	return r.briefly(func(ctx context.Context) (err error) {
		if link.Stream != nil { // a close waits for any write, and so has to be helped
			defer context.AfterFunc(ctx, func() { link.Stream.Close() })()
			context.AfterFunc(r.life, func() { link.Stream.Close() })
		}
		r.session, err = client.Connect(ctx, way, nil)
		return err
	})
}

func (r *run) refresh() error {
	r.mu.Lock()
	fresh := r.fresh
	r.reading = true
	select {
	case <-r.wake:
	default:
	}
	r.mu.Unlock()
	return r.briefly(func(ctx context.Context) error {
		tools, err := r.server.gateway.readCatalogue(ctx, r.server.spec.Name, r.session)
		if err == nil {
			err = r.server.accept(ctx, tools)
		}
		if err == nil {
			close(fresh)
		}
		return err
	})
}

// outdate has the list read again before the next call.
func (r *run) outdate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reading {
		r.fresh, r.reading = make(chan struct{}), false
		r.wake <- struct{}{}
	}
}

func (r *run) upToDate(ctx context.Context) error {
	r.mu.Lock()
	fresh := r.fresh
	r.mu.Unlock()
	select {
	case <-fresh:
	case <-r.life.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	return r.fault()
}

// fault returns nil while the run lives, and else waits to say why it is over.
func (r *run) fault() error {
	if r.life.Err() == nil {
		return nil
	}
	<-r.over
	return r.err
}

func (r *run) isOver() bool {
	select {
	case <-r.over:
		return true
	default:
		return false
	}
}
