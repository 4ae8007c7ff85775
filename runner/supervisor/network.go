package supervisor

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/anomaly"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A network is one sandbox's gateway, with the warden that it needs.
type network struct {
	s       *supervisor
	gateway *gateway.Gateway
	traffic *traffic
	tokens  tokenMeter
	policy  *policy.Policy
	// asker is the task that the sandbox is, or nil for one that never asks.
	asker *live
	// denied is the plan's.
	denied func(address string)
	// narrowed takes the place of policy once a follower's task is tightened.
	narrowed atomic.Pointer[policy.Policy]

	// denials counts those that were recorded as verdicts.
	denials atomic.Int64

	mu sync.Mutex
	// declined is the operator's no to the registries, which are offered once.
	declined error
	told     map[string]bool
}

// connect gives a plan's sandbox a gateway, and adds to start what its guest and
// programs need to find that. The caller closes it.
func (s *supervisor) connect(p *plan, start *wire.Start, asker *live) (*network, error) {
	cas, notices := gateway.OperatorCAs(p.env)
	p.notices = append(p.notices, notices...)
	n := &network{s: s, policy: p.policy, asker: asker, denied: p.denied, told: map[string]bool{}}
	n.traffic = &traffic{journal: s.journal, task: p.task, used: map[string]bool{}, room: p.policy.Limits().Output}
	config := gateway.Config{Warden: n, Secrets: p.secrets, Env: p.env, CAs: cas, Within: s.parentGateway(asker)}
	if asker != nil {
		n.tokens.Secrets, n.tokens.n, config.Secrets = p.secrets, n, &n.tokens
		config.Secrets = s.watchModel(asker, config.Secrets)
	}
	start.Network = wire.Network{Proxy: policy.ProxyPort, Services: p.policy.Services(), CAs: cas, Hooks: p.agent != nil}
	if p.opensTLS || n.Rules().ReadsRequests() {
		var err error
		if config.Authority, err = gateway.NewAuthority(); err != nil {
			return nil, err
		}
		start.Network.CAs = append(config.Authority.PEM(), cas...)
	}
	start.Env = sandbox.NetworkEnv(start.Env, p.policy.Env(), start.Network)
	n.gateway = gateway.New(config)
	return n, nil
}

// close ends the connections, and returns once all are recorded.
func (n *network) close() {
	n.gateway.Close()
	n.traffic.close()
}

// serve takes one connection from the sandbox's loopback. The port is the
// guest's claim, so it is judged like any other.
func (n *network) serve(_ context.Context, service int, conn *wire.Conn) error {
	switch {
	case service == 0:
		n.gateway.Serve(conn.Tunnel())
	case service > 0 && service < 1<<16:
		n.gateway.ServeService(conn.Tunnel(), service)
	}
	return nil
}

// serveAlone serves a sandbox that has the network and no way to ask, until ctx ends.
func (n *network) serveAlone(ctx context.Context, box *sandbox.Sandbox) {
	slots := make(chan struct{}, n.policy.Limits().NetworkConnections+8)
	for {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		conn, err := box.Accept(ctx)
		if err != nil {
			return
		}
		go func() {
			defer func() { <-slots }()
			defer conn.Close()
			conn.CloseWith(ctx)
			var op wire.Op
			if conn.Receive(&op) == nil && op == wire.OpConnect {
				_ = converse(n.serve)(ctx, conn) // it fails only on garbage
			} else {
				fail(conn, runner.Invalid.Errorf("a check or an action cannot ask for anything"))
			}
		}()
	}
}

// Rules implements [gateway.Warden].
func (n *network) Rules() *policy.Policy {
	if n.asker == nil {
		return cmp.Or(n.narrowed.Load(), n.policy)
	}
	rules := n.asker.rules()
	if granted, err := rules.WithNetworkGrants(n.s.grantedRules(n.asker, store.KindNetwork)); err == nil {
		return granted
	}
	return rules // without them, it only asks more
}

// Sent implements [gateway.Warden].
func (n *network) Sent(host string, bytes int64) {
	if n.asker != nil && !n.asker.agent.hasModelAt(host) { // each request holds the whole conversation
		n.asker.lookout.observe(func(d *anomaly.Detector) {
			d.Reached(host)
			d.Sent(host, bytes)
		})
	}
}

// Record implements [gateway.Warden].
func (n *network) Record(e gateway.Entry) {
	const longest = 2000
	to := destination(e.To)
	to.Method, to.Path = shorten(e.To.Method, 32), shorten(e.To.Path, longest)
	n.traffic.add(store.Connection{
		Time: e.Time, Destination: to, Address: e.Address, Rule: shorten(e.Rule, longest), Status: e.Status,
		Sent: e.Sent, Received: e.Received, Took: e.Took, Open: e.Open, Error: shorten(e.Error, longest),
	})
	if t := n.asker; t != nil && e.Error != "" && e.Status != gateway.StatusAbandoned && t.running.Err() == nil && !t.model.tellsOf(e) && !n.policy.Refuses(e.To) && n.isNews(e) {
		t.notify("%s", shorten(e.Error, longest))
		if e.Unheard {
			n.s.tell(t.id, shorten(e.Error, longest))
		}
	}
}

// isNews picks the first few errors, and one of each sort for a host.
func (n *network) isNews(e gateway.Entry) bool {
	const most = 50
	key := e.To.Address() + http.StatusText(e.Status)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.told[key] || len(n.told) == most {
		return false
	}
	n.told[key] = true
	return true
}

func destination(to policy.Destination) store.Destination {
	return store.Destination{Host: store.Text(to.Host), Port: to.Port, Method: store.Text(to.Method), Path: store.Text(to.Path)}
}

// reviewNetworks cuts off the connections that a revocation or a tightening has left without a rule.
func (s *supervisor) reviewNetworks() {
	s.mu.Lock()
	var networks []*network
	for _, t := range s.live {
		networks = append(networks, t.network)
	}
	s.mu.Unlock()
	for _, n := range networks {
		n.gateway.Review()
	}
}
