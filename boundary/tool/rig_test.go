package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/boundary/policy"
	"agentgate/boundary/redact"
	"agentgate/boundary/tool"
)

const secret = "made-up-secret-value"

// A rig is a gateway between the SDK's client and its server, with the test as
// host and operator.
type rig struct {
	*testing.T
	gateway *tool.Gateway
	server  *mcp.Server
	// serve plays the server on a new connection.
	serve func(net.Conn)
	masks *redact.Masker

	// asks and reviews take what waits for the operator. The others tell of the past.
	asks    chan *question
	reviews chan *question
	notices chan string
	results chan tool.Result

	mu     sync.Mutex
	rules  *policy.Policy
	pins   tool.Definitions
	starts int
	conn   net.Conn
}

type question struct {
	call    tool.Call
	changes []tool.Change
	answer  chan error
	// over is closed once it is answered or withdrawn.
	over chan struct{}
	rig  *rig
}

func newRig(t *testing.T, yaml string) *rig {
	t.Parallel()
	return build(t, yaml)
}

func build(t *testing.T, yaml string) *rig {
	r := &rig{
		T: t, masks: redact.FromEnv([]string{"A_TOKEN=" + secret}),
		server: mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2}),
		asks:   make(chan *question, 9), reviews: make(chan *question, 9), notices: make(chan string, 99), results: make(chan tool.Result, 99),
		rules: must(policy.Compile(policy.Source{Name: "p.yaml", Text: []byte(yaml)}, policy.Options{})),
	}
	r.serve = func(conn net.Conn) {
		_, _ = r.server.Connect(context.Background(), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	}
	r.gateway = tool.New(r, "test")
	t.Cleanup(r.gateway.Close)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// next waits for what a test knows to be on its way.
func next[T any](r *rig, from <-chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		r.Fatal("nothing came")
	}
	return value
}

func (r *rig) add(name, description, schema string, handle mcp.ToolHandler) {
	r.server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(schema)}, handle)
}

const anything = `{"type": "object"}`

func echo(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(request.Params.Arguments)}}}, nil
}

// dial returns a client's end of a new session.
func (r *rig) dial() net.Conn {
	ours, theirs := net.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = r.gateway.Serve(ctx, theirs) })
	r.Cleanup(func() {
		cancel()
		serving.Wait()
	})
	return ours
}

type client struct {
	*mcp.ClientSession
	rig      *rig
	changed  chan struct{}
	progress chan *mcp.ProgressNotificationParams
}

// connect speaks the protocol of that version, or the latest.
func (r *rig) connect(version string) client {
	c := client{rig: r, changed: make(chan struct{}, 99), progress: make(chan *mcp.ProgressNotificationParams, 99)}
	conn := r.dial()
	c.ClientSession = must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { c.changed <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { c.progress <- n.Params },
	}).Connect(r.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	return c
}

func (c client) offers(want string) {
	c.rig.Helper()
	var names []string
	for _, t := range must(c.ListTools(c.rig.Context(), nil)).Tools {
		names = append(names, t.Name)
	}
	if got := strings.Join(names, " "); got != want {
		c.rig.Errorf("the tools are %q, want %q", got, want)
	}
}

// say returns a call's result as text, with "error: " before a failure.
func (c client) say(ctx context.Context, name, arguments string) string {
	params := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken("token")
	result, err := c.CallTool(ctx, params)
	if err != nil {
		return "protocol error: " + err.Error()
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

func (c client) gives(name, arguments string, wants ...string) {
	c.rig.Helper()
	c.rig.holds(c.say(c.rig.Context(), name, arguments), wants...)
}

func (c client) later(ctx context.Context, name, arguments string) <-chan string {
	said := make(chan string, 1)
	go func() { said <- c.say(ctx, name, arguments) }()
	return said
}

func (r *rig) holds(text string, wants ...string) {
	r.Helper()
	if slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(text, want) }) {
		r.Errorf("got %.600q, want it to hold %q", text, wants)
	}
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) started() (n int) {
	r.locked(func() { n = r.starts })
	return n
}

func (r *rig) Rules() (rules *policy.Policy) {
	r.locked(func() { rules = r.rules })
	return rules
}

func (r *rig) Start(_ context.Context, server policy.ToolServer) (tool.Link, error) {
	r.locked(func() { r.starts++ })
	if server.URL != "" {
		transport := new(http.Transport)
		return tool.Link{Transport: transport, Stop: func() string { transport.CloseIdleConnections(); return "" }}, nil
	}
	ours, theirs := net.Pipe()
	r.locked(func() { r.conn = theirs })
	go r.serve(theirs)
	return tool.Link{Stream: ours, Stop: func() string { theirs.Close(); return "last words" }}, nil
}

func (r *rig) Pins(_ context.Context, _ policy.ToolServer, listed tool.Definitions) (pins tool.Definitions, _ error) {
	r.locked(func() {
		if r.pins == nil {
			r.pins = listed
		}
		pins = maps.Clone(r.pins)
	})
	return pins, nil
}

func (r *rig) Review(_ policy.ToolServer, changes []tool.Change) (tool.Review, error) {
	q := &question{changes: changes, answer: make(chan error), over: make(chan struct{}), rig: r}
	r.reviews <- q
	return q, nil
}

func (q *question) Decided(ctx context.Context) (err error) {
	defer close(q.over)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-q.answer:
	}
	for _, c := range q.changes {
		if err == nil {
			q.rig.locked(func() { q.rig.pins[c.Name] = c.After })
		}
	}
	return err
}

func (q *question) Await(ctx context.Context) {
	defer tool.Waiting(ctx, "the review waits")()
	select {
	case <-q.over:
	case <-ctx.Done():
	}
}

func (r *rig) Admit(ctx context.Context, call tool.Call) (func(tool.Result) error, error) {
	switch ruling, _ := r.Rules().Tool(call.Name, call.Arguments, nil); {
	case ruling.Verdict == policy.Deny:
		return nil, errors.New("denied by " + ruling.Rule)
	case ruling.Verdict == policy.Ask || call.Secret != "":
		q := &question{call: call, answer: make(chan error), over: make(chan struct{})}
		defer tool.Waiting(ctx, "the call waits")()
		r.asks <- q
		if err := q.Decided(ctx); err != nil {
			return nil, err
		}
	}
	return func(result tool.Result) error { r.results <- result; return nil }, nil
}

func (r *rig) Refused(call tool.Call, why string) { r.notices <- call.Name + ": " + why }
func (r *rig) Notice(text string)                 { r.notices <- text }
func (r *rig) Mask(text string) string            { return r.masks.String(text) }
func (r *rig) Secret(string) string               { return "a secret" }

func (r *rig) Request(_ context.Context, command []string, folder, reason string) (tool.Reply, error) {
	return tool.Reply{Stdout: fmt.Sprintln(command, folder, reason), Stderr: "\x1b[31mred\n", Code: 3}, nil
}

func (r *rig) Propose(_ context.Context, message string) (tool.Reply, error) {
	return tool.Reply{Stderr: "approved: " + message}, nil
}
