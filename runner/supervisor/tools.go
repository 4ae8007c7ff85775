package supervisor

import (
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"

	"agentgate/boundary/policy"
	"agentgate/boundary/tool"
	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A toolbox holds a task's tool gateway, from its first client on.
type toolbox struct {
	once    sync.Once
	gateway atomic.Pointer[tool.Gateway]
}

// A toolHost is the supervisor as one task's tool gateway sees it.
type toolHost struct {
	*supervisor
	task *live
	// These count the calls that were made, the faults, and the bytes that are recorded.
	calls, notices, spent atomic.Int64
}

// serveTools joins an `agentgate mcp` to its task's gateway.
func (s *supervisor) serveTools(t *live) handler {
	return converse(func(ctx context.Context, _ wire.None, conn *wire.Conn) error {
		t.tools.once.Do(func() {
			host := &toolHost{supervisor: s, task: t}
			gateway := tool.New(host, runner.Version())
			gateway.OfferFamily(host)
			t.tools.gateway.Store(gateway)
		})
		call := ctx
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		input, feed := io.Pipe()
		go func() { // it ends with conn
			defer conn.Close() // a hang-up closes only half of a stream, and a write to the rest would wait
			defer hangUp()
			_, err := io.Copy(feed, conn.Data())
			if feed.CloseWithError(err); err == nil {
				_, _ = conn.Next() // the input has ended, and answers may still be wanted
			} else if errors.Is(err, io.ErrClosedPipe) {
				<-call.Done() // the gateway has ended the session, and may have to say why
			}
		}()
		if err := t.tools.gateway.Load().Serve(ctx, duplex{input, conn.Writer(wire.Stdout), input.Close}); err != nil {
			return err
		}
		return conn.Send(wire.Exit{})
	})
}

// close ends a task's servers, once its requests have ended.
func (b *toolbox) close() {
	if gateway := b.gateway.Load(); gateway != nil {
		gateway.Close()
	}
}

func (b *toolbox) reconsider() {
	if gateway := b.gateway.Load(); gateway != nil {
		gateway.Reconsider()
	}
}

// A duplex is a stream made of two.
type duplex struct {
	io.Reader
	io.Writer
	close func() error
}

func (d duplex) Close() error { return d.close() }

func (h *toolHost) Rules() *policy.Policy { return h.task.rules() }

func (h *toolHost) Mask(text string) string { return h.task.masks.String(text) }

func (h *toolHost) Secret(text string) string {
	if found := h.task.masks.Find([]byte(text)); len(found) > 0 {
		return found[0].What
	}
	return ""
}

func (h *toolHost) Notice(text string) {
	const most = 200
	line := shorten(text, 4000)
	if n := h.notices.Add(1); n > most {
		return
	} else if n == most {
		line += "; further faults of the tool gateway are told only to their callers"
	}
	report(h.journal.Append(h.task.id, store.BySupervisor, store.Notice{Text: line}))
	h.task.notify("%s", line)
	h.tell(h.task.id, line)
}

func (h *toolHost) Request(ctx context.Context, command []string, folder, reason string) (tool.Reply, error) {
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(string(h.task.setup.Dir), folder)
	}
	return h.ask(ctx, h.requestCommand, wire.OpRequest, wire.Ask{Command: command, Dir: store.Text(folder), Reason: store.Text(reason)})
}

func (h *toolHost) Propose(ctx context.Context, message string) (tool.Reply, error) {
	return h.ask(ctx, h.requestChange, wire.OpPropose, wire.Ask{Reason: store.Text(message)})
}

// ask plays the part of the sandbox's own command, so that a tool and that
// command cannot come to differ.
func (h *toolHost) ask(ctx context.Context, do requester, op wire.Op, ask wire.Ask) (tool.Reply, error) {
	ours, theirs := net.Pipe()
	conn := wire.New(ours, wire.FromGuest)
	conn.CloseWith(ctx)
	var both sync.WaitGroup
	defer both.Wait()
	defer conn.Close()
	both.Go(func() {
		dispatch(ctx, map[wire.Op]handler{op: serveRequest(h.task, h.metered(do))}, op, wire.New(theirs, wire.FromGuest))
	})
	both.Go(func() { _ = conn.Send(ask) }) // a request that is refused early has the reason waiting below
	room := h.task.policy.Limits().ToolMessage / 4
	stdout, stderr := capture{room: room}, capture{room: room}
	exit, err := conn.Output(&stdout, &stderr, nil)
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok {
		err = errors.New(string(joinSentences(remote.Message, remote.Hint)))
	}
	if stdout.cut || stderr.cut {
		stderr.data = append(stderr.data, "\nagentgate: the output is cut short here; the same `agentgate` command in a shell gives all of it"...)
	}
	return tool.Reply{Stdout: string(stdout.data), Stderr: string(stderr.data), Code: exit.Code}, err
}

// withHint puts an error's hint into its text, which is all that a model gets.
func withHint(err error) error {
	if e, ok := errors.AsType[*runner.Error](err); ok && e.Hint != "" {
		return errors.New(string(joinSentences(store.Text(err.Error()), e.Hint)))
	}
	return err
}
