package gateway

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"testing"

	"agentgate/boundary/policy"
)

// A greeting that is let through reaches the server as it was sent.
func FuzzGreeting(f *testing.F) {
	near, far := net.Pipe()
	defer near.Close()
	go func() { _ = tls.Client(far, &tls.Config{ServerName: "a.example"}).Handshake() }()
	hello := make([]byte, 16<<10)
	n, _ := near.Read(hello)
	f.Add(hello[:n], true)
	f.Add([]byte("\r\nGET / HTTP/1.1\r\n"), false)
	f.Add([]byte("SSH-2.0-x\r\n"), true)
	f.Fuzz(func(t *testing.T, sent []byte, web bool) {
		to := policy.Destination{Host: "a.example", Port: map[bool]int{true: 443, false: 8443}[web]}
		if client, _, err := greeting(readFrom{near, bytes.NewReader(sent)}, to); err == nil {
			if got, _ := io.ReadAll(client); !bytes.Equal(got, sent) {
				t.Errorf("%q became %q", sent, got)
			}
		}
	})
}
