package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/boundary/policy"
)

const (
	// mostClients is how many clients a task may have at once.
	mostClients = 32
	// listPatience is how long a list waits for slow servers. Their tools are
	// announced when they come.
	listPatience = 20 * time.Second
)

// A Gateway serves one task. All of its clients share its servers.
type Gateway struct {
	host  Host
	self  *mcp.Implementation
	front *mcp.Server
	// limit bounds one message, in bytes.
	limit   int
	servers map[string]*server
	// commands names the gateway's own tools.
	commands []string
	clients  chan struct{}
	held     atomic.Int64

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
}

// New returns a gateway that has started nothing yet. The caller closes it.
func New(host Host, version string) *Gateway {
	rules := host.Rules()
	g := &Gateway{
		host: host, self: &mcp.Implementation{Name: "agentgate", Version: version}, limit: int(rules.Limits().ToolMessage),
		servers: map[string]*server{}, clients: make(chan struct{}, mostClients),
	}
	g.life, g.end = context.WithCancel(context.Background())
	g.front = mcp.NewServer(g.self, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		// Some clients read only a first page.
		PageSize: 1 << 20,
	})
	g.front.AddReceivingMiddleware(g.intercept)
	g.offerCommands()
	for _, spec := range rules.ToolServers() {
		g.servers[spec.Name] = &server{gateway: g, spec: spec, offered: Definitions{}, declined: map[string]declined{}}
	}
	return g
}

// Serve speaks MCP with one client, a message a line, until ctx ends or the
// client has no more to say. At the end of its input the calls that wait for
// the operator are cancelled, and the others are answered. Serve closes stream,
// which must end any read or write that waits.
func (g *Gateway) Serve(ctx context.Context, stream io.ReadWriteCloser) error {
	defer stream.Close()
	select {
	case g.clients <- struct{}{}:
		defer func() { <-g.clients }()
	default:
		return fmt.Errorf("the task already has %d clients of the tool gateway, which is its limit", mostClients)
	}
	c := newClient(newLines(stream, g.limit), g.host.Notice, &g.held)
	defer c.release()
	defer context.AfterFunc(ctx, func() { c.Close() })()
	session, err := g.front.Connect(context.WithValue(ctx, leavingKey{}, c.leaving), transport{c}, nil)
	if err != nil {
		return err
	}
	if err := session.Wait(); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Reconsider follows a tightening of the task's policy. It withdraws the tools
// that are now denied, and ends the servers that are. One that has a network is
// ended too, to get the new rules at its next start.
func (g *Gateway) Reconsider() {
	permitted := g.host.Rules().ToolServers()
	for name, s := range g.servers {
		s.reconsider(slices.ContainsFunc(permitted, func(spec policy.ToolServer) bool { return spec.Name == name }))
	}
}

// Close ends every server. Call it once no [Gateway.Serve] is under way.
func (g *Gateway) Close() {
	g.end()
	g.workers.Wait()
}

// intercept takes each call of a server's tool, as one that is not offered may
// be waiting for approval, and brings the offers up to date before a list.
func (g *Gateway) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch request := request.(type) {
		case *mcp.ListToolsRequest:
			g.listAll(ctx)
		case *mcp.CallToolRequest:
			if request.Params == nil {
				break
			}
			ctx, done := trackProgress(ctx, request)
			defer done()
			if !slices.Contains(g.commands, request.Params.Name) {
				return g.call(ctx, request)
			}
			return next(ctx, method, request)
		}
		return next(ctx, method, request)
	}
}

func (g *Gateway) listAll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	var all sync.WaitGroup
	for _, s := range g.servers {
		all.Go(func() { _, _ = s.current(ctx, true) }) // a server that fails has been reported, and holds up no other
	}
	all.Wait()
}

// transport hands the SDK a connection that is already made.
type transport struct{ mcp.Connection }

func (t transport) Connect(context.Context) (mcp.Connection, error) { return t.Connection, nil }
