package policy

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A ToolServer is an MCP server whose tools a task may be offered.
type ToolServer struct {
	Name string
	// Either Command starts it, and it speaks on its standard streams, or it
	// serves streamable HTTP at URL.
	Command []string
	URL     string
	// Env holds further variables for Command, as NAME=value and sorted.
	Env []string
	// Network holds the rules of what it may reach, and Credentials names what it gets.
	Network, Credentials []string
	// OnHost is set if Command runs as the operator, in no sandbox.
	OnHost bool
	// Timeout is how long it may be silent over one request.
	Timeout time.Duration
	// ReviewFirst is set if even its first list of tools waits for approval.
	ReviewFirst bool
}

// Reach returns the rules for [Policy.WithNetwork] that the server is held to.
func (s ToolServer) Reach() []string {
	u, err := url.Parse(s.URL)
	if s.URL == "" || err != nil {
		return s.Network
	}
	hosts := []string{u.Hostname()}
	if strings.EqualFold(hosts[0], "localhost") { // its addresses are private, and so have to be named
		hosts = append(hosts, "127.0.0.1", "::1")
	}
	for i, host := range hosts {
		hosts[i] = net.JoinHostPort(host, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	}
	return append(hosts, s.Network...)
}

// anyServer names the entry of a bounding layer that holds for every server.
const anyServer = "*"

// A toolEntry is what one layer says of one server.
type toolEntry struct {
	origin
	ToolServer
	env map[string]string
	toolRules
}

func (d *decoder) tools(v value) map[string]*toolEntry {
	entries := map[string]*toolEntry{}
	d.entries(v, `write {notes: {command: [mcp-server-memory], allow: ["read_*"]}}`, func(key, v value) {
		name := key.Text
		if name != anyServer && (name == "" || len(name) > 32 || toolSpelling(name) != name || strings.Contains(name+"_", toolSeparator)) {
			d.fail(key, "use up to 32 letters, digits, - and _, with no __ and no _ at the end", "%q is not a valid name for a tool server", name)
		}
		entries[name] = d.toolEntry(key, v)
	})
	return entries
}

func (d *decoder) toolEntry(key, v value) *toolEntry {
	e := &toolEntry{origin: d.origin(key, "only listed tools are offered"), ToolServer: ToolServer{Name: key.Text}}
	known := d.toolRuleFields(&e.toolRules)
	maps.Copy(known, fields{
		"command": func(v value) {
			if d.items(v, func(v value) { e.Command = append(e.Command, d.text(v)) }); len(e.Command) == 0 || e.Command[0] == "" {
				d.fail(v, "write the program and its arguments as a list", "%s names no program", v.path)
			}
		},
		"url":     func(v value) { e.URL = d.toolURL(v) },
		"env":     func(v value) { e.env = d.env(v) },
		"network": func(v value) { e.Network = append([]string{}, d.destinations(v)...) },
		"credentials": func(v value) {
			e.Credentials = []string{}
			d.items(v, func(v value) { e.Credentials = append(e.Credentials, d.text(v)) })
		},
		"sandbox":    func(v value) { e.OnHost = oneOf(d, v, "true", "false") == "false" },
		"timeout":    func(v value) { e.Timeout = d.duration(v) },
		"first_list": func(v value) { e.ReviewFirst = oneOf(d, v, "pin", "ask") == "ask" },
	})
	if d.fields(v, known); e.URL != "" && (e.Command != nil || e.env != nil || e.OnHost) {
		d.fail(key, "keep either url, or command and its keys", "%s has a url, so there is no program to set up", key.path)
	} else if e.OnHost && e.Network != nil {
		d.fail(key, "remove one of the two", "%s has no sandbox, so nothing would hold it to its network", key.path)
	}
	return e
}

func (d *decoder) toolURL(v value) string {
	u, err := url.Parse(d.pattern(v))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		d.fail(v, "write the whole address, such as https://example.com/mcp", "%s is not an http or https URL", v.path)
	} else if _, err := parseDestinations("", ToolServer{URL: v.Text}.Reach()); err != nil || strings.Contains(u.Host, "*") {
		d.fail(v, "write the whole address, such as https://example.com/mcp", "%s does not name a host and port", v.path)
	} else if u.User != nil {
		d.fail(v, "name a credential under credentials instead", "%s holds a login, which would reach the journal", v.path)
	}
	return v.Text
}

// ToolServers returns, by name, the servers of the project's policy that every
// other layer permits.
func (p *Policy) ToolServers() (servers []ToolServer) {
	for _, name := range slices.Sorted(maps.Keys(p.layers[0].tools)) {
		if p.barsServer(name) != "" {
			continue
		}
		e := p.layers[0].tools[name]
		server := e.ToolServer
		server.Timeout = cmp.Or(server.Timeout, 5*time.Minute)
		for _, variable := range slices.Sorted(maps.Keys(e.env)) {
			server.Env = append(server.Env, variable+"="+e.env[variable])
		}
		for _, l := range p.layers[1:] {
			for _, bound := range l.toolEntries(name) {
				server.Timeout, server.ReviewFirst = lower(server.Timeout, bound.Timeout), server.ReviewFirst || bound.ReviewFirst
			}
		}
		servers = append(servers, server)
	}
	return servers
}

// toolEntries returns the layer's entries that bear on a server, its own first.
func (l *layer) toolEntries(server string) []*toolEntry {
	return slices.DeleteFunc([]*toolEntry{l.tools[server], l.tools[anyServer]}, func(e *toolEntry) bool { return e == nil })
}

// barsServer returns the rule by which a server may not be used, or "".
func (p *Policy) barsServer(name string) string {
	e := p.layers[0].tools[name]
	if e == nil || name == anyServer {
		return fmt.Sprintf("tools: the policy names no server %q", cut(name, 40))
	} else if e.Command == nil && e.URL == "" {
		return fmt.Sprintf("tools.%s has no command and no url", name)
	}
	for _, l := range p.layers[1:] {
		bounds := l.toolEntries(name)
		switch {
		case l.env != nil && !permitsEnv(l.env, e.env):
			return fmt.Sprintf("tools.%s.env sets a variable that the ceiling, role or phase does not permit", name)
		case l.tools == nil:
		case len(bounds) == 0:
			return fmt.Sprintf("tools: the ceiling, role or phase does not name the server %s", name)
		case !bounds[0].admits(e):
			return fmt.Sprintf("tools.%s is not set up as the ceiling, role or phase has it", name)
		}
	}
	for _, credential := range e.Credentials {
		if _, ok := p.Credential(credential); !ok {
			return fmt.Sprintf("tools.%s needs the credential %s, which is not defined, or not permitted", name, credential)
		}
	}
	if e.OnHost {
		if ruling := p.Command(e.Command); ruling.Verdict == Deny {
			return fmt.Sprintf("tools.%s has no sandbox, which makes it a host command; %s", name, ruling.Rule)
		}
	}
	return ""
}

// admits reports whether a project's entry fits a bounding one. The project
// picks its servers' names, so a bound that means a certain server spells it out.
func (bound *toolEntry) admits(e *toolEntry) bool {
	spelt := bound.Command != nil || bound.URL != ""
	within := func(most, names []string) bool {
		return !spelt && most == nil || !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(most, name) })
	}
	return (bound.OnHost || !e.OnHost) &&
		(!spelt || slices.Equal(bound.Command, e.Command) && bound.URL == e.URL) &&
		within(bound.Network, e.Network) && within(bound.Credentials, e.Credentials) &&
		(!spelt && bound.env == nil || permitsEnv(bound.env, e.env))
}

func permitsEnv(bounds, env map[string]string) bool {
	for name, text := range env {
		if bound, listed := bounds[name]; !listed || bound != anyValue && bound != text {
			return false
		}
	}
	return true
}

func (p *Policy) summariseTools(add func(string, ...string)) {
	for _, server := range p.ToolServers() {
		place := server.URL
		if command := strings.Join(server.Command, " "); server.OnHost {
			place = command + " (as you, with no sandbox)"
		} else if place == "" {
			place = command + " (in its own sandbox)"
		}
		add("tool server "+server.Name, place)
		add("network of "+server.Name, server.Network...)
		add("credentials of "+server.Name, server.Credentials...)
		label := "tools of " + server.Name
		for _, l := range p.layers {
			for _, e := range l.toolEntries(server.Name) {
				add(label, e.summary()...)
				label = "tools of " + server.Name + ", only within"
			}
		}
	}
}

// toolServers names the servers that a task will not get, or cannot use.
func (k *linter) toolServers(p *Policy) {
	for name, e := range p.layers[0].tools {
		switch rule := p.barsServer(name); {
		case name == anyServer:
		case rule != "":
			k.warn(e.Position, "remove it, or mend the cause", "the server %s is never started: %s", name, rule)
		case len(e.allow)+len(e.ask) == 0 && cmp.Or(e.fallback.verdict, Deny) == Deny:
			k.warn(e.Position, `list them under allow or ask, or write default: ask`, "none of the tools of %s is offered", name)
		}
	}
}
