package gateway

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/policy"
)

// tlsHandshake is the first byte of TLS.
const tlsHandshake = 0x16

// greeting looks at a client's first words, as many hosts may share an address
// and those words pick among them. It returns the connection with them put back,
// or a refusal. On the ports of the web, what is not TLS or SSH is held to be HTTP.
func greeting(client net.Conn, to policy.Destination) (_ net.Conn, plainHTTP bool, err error) {
	in := bufio.NewReader(client)
	if _, err := in.Peek(1); err != nil {
		return client, false, nil //nolint:nilerr // the next read gives it again
	}
	first, _ := in.Peek(in.Buffered())
	web := to.Port == 80 || to.Port == 443
	client = unread(client, in)
	if first[0] == tlsHandshake && (web || len(first) == 1 || first[1] == 3) {
		var seen bytes.Buffer
		err := checkHello(readFrom{client, io.TeeReader(client, &seen)}, to)
		return readFrom{client, io.MultiReader(&seen, client)}, false, err
	}
	return client, web && !bytes.HasPrefix(first, []byte("SSH-2.0-")) || looksLikeHTTP(string(first)), nil
}

func looksLikeHTTP(first string) bool {
	line, _, whole := strings.Cut(strings.TrimLeft(first, "\r\n"), "\n")
	method, rest, _ := strings.Cut(line, " ")
	if whole {
		return strings.Contains(rest, " HTTP/1.")
	}
	return strings.HasPrefix(rest, "/") && slices.Contains(strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS"), method)
}

// checkHello reads a TLS client's hello, and answers nothing.
func checkHello(client net.Conn, to policy.Destination) error {
	var verdict error = refusef(http.StatusBadRequest, "a connection to %s began like TLS, and its hello cannot be read", to.Address())
	_ = tls.Server(mute{client}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		verdict = checkServerName(hello.ServerName, to)
		return nil, errors.New("the hello is read")
	}}).Handshake() // it is meant to fail
	return verdict
}

func checkServerName(name string, to policy.Destination) error {
	if host, _ := netrule.Canonical(name); name != "" && host != to.Host {
		return refusef(http.StatusForbidden, "a connection to %s cannot carry TLS for the server name %.300q; connect to that host itself", to.Address(), name)
	}
	return nil
}

type mute struct{ net.Conn }

func (mute) Write(p []byte) (int, error) { return len(p), nil }
