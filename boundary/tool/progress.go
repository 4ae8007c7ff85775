package tool

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeat is the time between two reports on a call that is kept waiting. It
// is well within any client's time-out.
const heartbeat = 5 * time.Second

// A progress tells a client how one call is going.
type progress struct {
	leaving context.Context
	cancel  context.CancelCauseFunc
	// reports is bounded, so that a client that does not read holds nothing up.
	reports chan mcp.ProgressNotificationParams

	mu sync.Mutex
	// status is repeated at each heartbeat, unless it is empty.
	status string
	// Progress has to rise, so a server's own figures come on top of beats.
	beats, last float64
	begun       bool
}

type progressKey struct{}

var errLeft = errors.New("the client closed its input while the call waited for the operator")

// trackProgress returns the context for a call. Done sends what is left to report.
func trackProgress(ctx context.Context, request *mcp.CallToolRequest) (_ context.Context, done func()) {
	p := &progress{reports: make(chan mcp.ProgressNotificationParams, 64)}
	p.leaving, _ = ctx.Value(leavingKey{}).(context.Context)
	ctx, p.cancel = context.WithCancelCause(context.WithValue(ctx, progressKey{}, p))
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() { p.cancel(nil) }
	}
	over := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case report := <-p.reports:
				report.ProgressToken = token
				_ = request.Session.NotifyProgress(ctx, &report) // a client that is gone ends the call
			case <-ticker.C:
				p.beat()
			case <-over:
				if len(p.reports) == 0 {
					return
				}
			}
		}
	})
	return ctx, func() {
		close(over)
		sender.Wait()
		p.cancel(nil)
	}
}

// Waiting says that the call in ctx waits for the operator, until over is
// called. Its client is told so again and again, and if that closes its input
// the call is cancelled. Waiting does nothing if ctx is not a tool call's.
func Waiting(ctx context.Context, status string) (over func()) {
	p, ok := ctx.Value(progressKey{}).(*progress)
	if !ok {
		return func() {}
	}
	restore := p.say(status)
	p.beat()
	stop := context.AfterFunc(p.leaving, func() { p.cancel(errLeft) })
	return func() {
		stop()
		restore()
	}
}

func progressOf(ctx context.Context) *progress { return ctx.Value(progressKey{}).(*progress) }

// say sets what the heartbeat says.
func (p *progress) say(status string) (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.status
	p.status = status
	return func() { p.say(was) }
}

func (p *progress) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status != "" {
		p.report(mcp.ProgressNotificationParams{Progress: p.beats, Message: p.status})
		p.beats++
	}
}

// relay passes on a server's own report.
func (p *progress) relay(done, total float64, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if total > 0 {
		total += p.beats
	}
	p.report(mcp.ProgressNotificationParams{Progress: p.beats + done, Total: total, Message: message})
}

func (p *progress) report(report mcp.ProgressNotificationParams) {
	if p.begun && report.Progress <= p.last {
		return
	}
	p.begun, p.last = true, report.Progress
	select {
	case p.reports <- report:
	default:
	}
}
