package ship

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
	"agentgate/runner"
	"agentgate/store"
)

// FileName is that of the operator's settings for this package.
const FileName = "forwarding.yaml"

const (
	maxFile      = 64 << 10
	maxReceivers = 32
)

type settings struct {
	receivers []receiver
	// metrics is a loopback address, or empty for none.
	metrics string
}

// A protocol is the key that gives a receiver's address.
type protocol string

const (
	bySyslog  protocol = "syslog"
	byHTTP    protocol = "http"
	byWebhook protocol = "webhook"
)

type receiver struct {
	name     string
	protocol protocol
	address  *url.URL
	// types are those that it gets.
	types   []store.Type
	fromNow bool
	// maxMessage bounds one record's bytes.
	maxMessage int
	// lines parts records by line feeds, and not by counts or as an array.
	lines    bool
	facility int
	proxy    *url.URL
	// header holds {} where the content of tokenFile goes.
	header, tokenFile string
	ca, cert, key     string
}

// shown is the address without what may be secret: a webhook's path is its password.
func (r receiver) shown() string {
	if r.address.Scheme == "unix" {
		return "unix://" + r.address.Path
	}
	return r.address.Scheme + "://" + r.address.Host
}

// readSmall reads a file that the operator wrote, as text.
func readSmall(path string, most int64) (string, error) {
	data, err := hostfile.Read(path, most)
	if err != nil {
		return "", err
	}
	if data, err = textfile.Decode(data); err != nil {
		return "", fmt.Errorf("%s: %w; save it as UTF-8", path, err)
	}
	return string(data), nil
}

// readSettings returns the file's text, which is empty if there is none.
func readSettings(path string) (string, error) {
	text, err := readSmall(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", runner.Invalid.Errorf("cannot read the settings for forwarding: %v", err).WithHint("mend the file, or remove it")
	}
	return text, nil
}

// A parser keeps the first fault in a file, and goes on harmlessly after it.
type parser struct {
	path string
	err  error
}

func (p *parser) fault(at *yaml.Node, message, hint string) {
	if p.err == nil {
		p.err = runner.Invalid.Errorf("%s:%d: %s", p.path, at.Line, message).WithHint("%s", hint)
	}
}

func parseSettings(path, text string) (s settings, err error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return s, nil
	} else if err != nil {
		return s, runner.Invalid.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "yaml: ")).
			WithHint("mend the YAML: indent with spaces and not tabs, and quote a value that holds \": \"")
	}
	p := &parser{path: path}
	if !errors.Is(decoder.Decode(&second), io.EOF) {
		p.fault(&second, "the file holds a second document", "remove the line of three dashes")
	}
	top := p.fields(document.Content[0], "receivers", "metrics")
	if at := top["metrics"]; at != nil {
		s.metrics = p.loopback(at)
	}
	if at := top["receivers"]; at != nil {
		for name, body := range p.pairs(at) {
			s.receivers = append(s.receivers, p.receiver(name, body))
		}
		if len(s.receivers) > maxReceivers {
			p.fault(at, fmt.Sprintf("there are more than %d receivers", maxReceivers), "send to one relay, and let it pass the records on")
		}
	}
	return s, p.err
}

func (p *parser) pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n.Kind != yaml.MappingNode {
			if n.Tag != "!!null" {
				p.fault(n, "keys with values are wanted here", "write each as  key: value")
			}
			return
		}
		seen := map[string]bool{}
		for pair := range slices.Chunk(n.Content, 2) {
			if seen[pair[0].Value] {
				p.fault(pair[0], fmt.Sprintf("%q is given twice", pair[0].Value), "remove one")
			}
			seen[pair[0].Value] = true
			if p.err != nil || !yield(pair[0], resolved(pair[1])) {
				return
			}
		}
	}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

func (p *parser) fields(n *yaml.Node, known ...string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for key, value := range p.pairs(n) {
		if !slices.Contains(known, key.Value) {
			p.fault(key, fmt.Sprintf("there is no key %q here", key.Value), "the keys are: "+strings.Join(known, ", "))
		}
		fields[key.Value] = value
	}
	return fields
}

func (p *parser) text(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || n.Tag == "!!null" || n.Value == "" {
		p.fault(n, "a single value is wanted here", "give one, or remove the key")
	}
	return n.Value
}

// choice returns the place of n's value among the options, or the first if n is nil.
func (p *parser) choice(n *yaml.Node, options ...string) int {
	if n == nil {
		return 0
	}
	i := slices.Index(options, p.text(n))
	if i < 0 {
		p.fault(n, fmt.Sprintf("%q is not a choice here", n.Value), "give one of: "+strings.Join(options, ", "))
	}
	return max(i, 0)
}

// file resolves a path against the home folder or the folder of the settings.
func (p *parser) file(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	path := p.text(n)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.path), path)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func (p *parser) loopback(n *yaml.Node) string {
	host, port, err := net.SplitHostPort(p.text(n))
	if err != nil {
		port = n.Value
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !isPort(port) {
		p.fault(n, "metrics takes a port, or a loopback address with one", "write  metrics: 9464")
	} else if !isLoopback(host) {
		p.fault(n, "metrics have no password, so they are served only on loopback", "write  metrics: "+port+"  and scrape them with an agent on this machine")
	}
	return net.JoinHostPort(host, port)
}
