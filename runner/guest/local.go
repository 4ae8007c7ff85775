//go:build linux

package guest

import (
	"bufio"
	"cmp"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"

	"agentgate/runner/internal/wire"
)

// replayed is a connection with what was read from it put back.
type replayed struct {
	wire.Duplex
	from io.Reader
}

func (r replayed) Read(p []byte) (int, error) { return r.from.Read(p) }

// keepLocal serves a client that ignores no_proxy, as BusyBox's wget does, and
// asks the proxy for a server in the sandbox. It returns any other connection.
func keepLocal(client wire.Duplex) (other wire.Duplex) {
	in := bufio.NewReader(client)
	first, _ := in.ReadSlice('\n') // what is no request is for the gateway to refuse
	line := string(first)
	other = replayed{client, io.MultiReader(strings.NewReader(line), in)}
	port, head, local := localRequest(line)
	if !local {
		return other
	}
	server := dialLoopback(port)
	if server == nil {
		return other
	}
	if head == "" {
		for err := error(nil); err == nil && len(first) > len("\r\n"); {
			first, err = in.ReadSlice('\n')
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // a hang-up ends the splice
	}
	wire.Splice(replayed{client, io.MultiReader(strings.NewReader(head), in)}, server)
	return nil
}

// localRequest reads a request line that names the loopback. Head takes its
// place for the server, and is empty for a CONNECT.
func localRequest(line string) (port, head string, ok bool) {
	words := strings.Fields(line)
	if len(words) != 3 || !strings.HasSuffix(line, "\n") {
		return "", "", false
	}
	connect := words[0] == "CONNECT"
	if connect {
		words[1] = "http://" + words[1]
	}
	to, err := url.Parse(words[1])
	if err != nil || to.Scheme != "http" || !slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, to.Hostname()) {
		return "", "", false
	}
	if !connect {
		head = words[0] + " " + to.RequestURI() + " " + words[2] + "\r\nConnection: close\r\n"
	}
	return cmp.Or(to.Port(), "80"), head, true
}

// dialLoopback returns nil if nothing in the sandbox listens on a port.
func dialLoopback(port string) *net.TCPConn {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if server, err := net.Dial("tcp", net.JoinHostPort(host, port)); err == nil {
			return server.(*net.TCPConn)
		}
	}
	return nil
}
