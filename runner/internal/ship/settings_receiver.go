package ship

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"agentgate/store"
)

// The bounds of max_message. The least holds any record's header.
const (
	leastMessage  = 1 << 10
	mostMessage   = 64 << 20
	mostDatagram  = 63 << 10
	facilityAudit = 13
)

func (p *parser) receiver(name, body *yaml.Node) receiver {
	r := receiver{name: name.Value}
	if len(r.name) > 40 || r.name == "" || strings.Trim(r.name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		p.fault(name, fmt.Sprintf("%q cannot name a receiver", r.name), "use up to 40 small letters, digits, - and _")
	}
	for key := range p.pairs(body) {
		if given := protocol(key.Value); r.protocol == "" && slices.Contains([]protocol{bySyslog, byHTTP, byWebhook}, given) {
			r.protocol = given
		}
	}
	own, known := map[protocol][]string{
		bySyslog:  {"framing", "facility"},
		byHTTP:    {"token_file", "header", "proxy", "body"},
		byWebhook: {"token_file", "header", "proxy"},
	}[r.protocol]
	if !known {
		// A misspelt key says more than that the address is missing.
		p.fields(body, "syslog", "http", "webhook", "types", "skip", "from", "max_message", "ca", "cert", "key", "framing", "facility", "token_file", "header", "proxy", "body")
		p.fault(name, r.name+" has no address", "give it one of the keys syslog, http and webhook")
	}
	f := p.fields(body, append([]string{string(r.protocol), "types", "skip", "from", "max_message", "ca", "cert", "key"}, own...)...)
	if p.err != nil {
		return r // the address may not be among the fields
	}
	if r.protocol == bySyslog {
		p.syslog(&r, f)
	} else {
		p.web(&r, f)
	}
	p.selection(&r, f)
	p.size(&r, f["max_message"])
	r.ca, r.cert, r.key = p.file(f["ca"]), p.file(f["cert"]), p.file(f["key"])
	if (r.cert == "") != (r.key == "") {
		p.fault(name, "cert and key go together", "give both, or neither")
	} else if r.ca+r.cert != "" && r.address.Scheme != "tls" && r.address.Scheme != "https" {
		p.fault(name, r.name+" has a certificate, and an address without TLS", "begin the address with tls:// or https://")
	}
	return r
}

// address never repeats the value in a fault, as it may hold a secret.
func (p *parser) address(n *yaml.Node, example string, schemes ...string) *url.URL {
	u, err := url.Parse(p.text(n))
	switch {
	case err != nil || !slices.Contains(schemes, u.Scheme):
		p.fault(n, "this is not an address that begins with "+strings.Join(schemes, ":// or ")+"://", "write it as "+example)
	case u.Scheme == "unix" && (u.Host != "" || !strings.HasPrefix(u.Path, "/")):
		p.fault(n, "a socket's path must be absolute", "write it as unix:///dev/log")
	case u.Scheme != "unix" && (u.Hostname() == "" || u.Port() != "" && !isPort(u.Port())):
		p.fault(n, "the address has no host, or a port past 65535", "write it as "+example)
	default:
		return u
	}
	return &url.URL{}
}

func (p *parser) syslog(r *receiver, f map[string]*yaml.Node) {
	r.address = p.address(f["syslog"], "tls://siem.example.com:6514", "tls", "tcp", "udp", "unix")
	if port := map[string]string{"tls": "6514", "tcp": "514", "udp": "514"}[r.address.Scheme]; port != "" && r.address.Port() == "" {
		r.address.Host = net.JoinHostPort(r.address.Hostname(), port)
	}
	r.lines = p.choice(f["framing"], "counted", "lines") == 1 || f["framing"] == nil && r.address.Scheme == "unix"
	r.facility = []int{facilityAudit, 1, 3, 4, 10, 16, 17, 18, 19, 20, 21, 22, 23}[p.choice(f["facility"],
		"audit", "user", "daemon", "auth", "authpriv", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7")]
	// rsyslog cuts at 8,096 bytes, and RFC 5426 asks a receiver to take 2,048.
	if r.maxMessage = 8000; r.address.Scheme == "udp" {
		r.maxMessage = 2048
	}
}

func (p *parser) web(r *receiver, f map[string]*yaml.Node) {
	r.address = p.address(f[string(r.protocol)], "https://logs.example.com/ingest", "https", "http")
	r.lines = p.choice(f["body"], "array", "lines") == 1
	if r.maxMessage = 1 << 20; r.protocol == byWebhook {
		r.maxMessage = 32 << 10
	}
	if at := f["proxy"]; at != nil {
		r.proxy = p.address(at, "http://proxy.example.com:3128", "http", "https")
	}
	r.tokenFile, r.header = p.file(f["token_file"]), "Authorization: Bearer {}"
	if at := f["header"]; at != nil {
		r.header = p.text(at)
		if name, value, _ := strings.Cut(r.header, ":"); !httpguts.ValidHeaderFieldName(name) || !strings.Contains(value, "{}") || r.tokenFile == "" {
			p.fault(at, "header needs a name, a value with {} in it, and token_file", `write  header: "X-Api-Key: {}"  and put the secret in the token_file`)
		}
	}
	if secret := r.tokenFile != "" || r.address.User != nil; secret && r.address.Scheme == "http" && (!isLoopback(r.address.Hostname()) || r.proxy != nil) {
		p.fault(f[string(r.protocol)], "the secret would cross the network in the clear", "begin the address with https://")
	}
}

func (p *parser) selection(r *receiver, f map[string]*yaml.Node) {
	// Old alerts should page nobody.
	r.fromNow = p.choice(f["from"], "start", "now") == 1 || f["from"] == nil && r.protocol == byWebhook
	skip := []store.Type{"output"}
	switch {
	case f["types"] != nil:
		r.types, skip = p.types(f["types"]), nil
	case r.protocol == byWebhook:
		r.types = []store.Type{"alert"}
	default:
		r.types = store.Types()
	}
	if f["skip"] != nil {
		skip = p.types(f["skip"])
	}
	if r.types = slices.DeleteFunc(r.types, func(t store.Type) bool { return slices.Contains(skip, t) }); len(r.types) == 0 {
		p.fault(f[string(r.protocol)], r.name+" would get no record", "list a type under types that is not under skip")
	}
}

func (p *parser) types(n *yaml.Node) (types []store.Type) {
	if n.Kind != yaml.SequenceNode {
		p.fault(n, "a list is wanted here", "write it as [decision, alert]")
		return nil
	}
	var names []string
	for _, t := range store.Types() {
		names = append(names, string(t))
	}
	for _, item := range n.Content {
		types = append(types, store.Type(names[p.choice(resolved(item), names...)]))
	}
	return types
}

func (p *parser) size(r *receiver, n *yaml.Node) {
	if n == nil {
		return
	}
	most := int64(mostMessage)
	if r.address.Scheme == "udp" || r.address.Scheme == "unix" {
		most = mostDatagram
	}
	size, err := units.RAMInBytes(p.text(n))
	if err != nil || size < leastMessage || size > most {
		p.fault(n, "max_message must be a size from 1KiB to "+units.BytesSize(float64(most)), "write it as 16KiB")
	}
	r.maxMessage = int(size)
}
