package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// web serves $WORK/www on the host's loopback, at the ports $HTTP and $HTTPS,
// and then fills in those variables in the given files. The certificate is for
// host.agentgate.internal, by the CA in $WORK/ca.pem. Each request adds a line
// to $WORK/web.log.
//
// Below /git/ are the repositories in $WORK/git. /events sends a second event
// once $WORK/next exists. /break hangs up in the middle of its reply.
func (s *script) web(files []string) {
	git, err := exec.LookPath("git")
	s.Check(err)
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(filepath.Join(s.work, "www"))))
	routes.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Join(s.work, "git"), "GIT_HTTP_EXPORT_ALL=1",
	}})
	routes.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		await(func() bool {
			_, err := os.Stat(filepath.Join(s.work, "next"))
			return err == nil || r.Context().Err() != nil
		})
		fmt.Fprint(w, "data: second\n\n")
	})
	routes.HandleFunc("/break", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	seen, err := os.OpenFile(filepath.Join(s.work, "web.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	s.Check(err)
	for _, name := range []string{"HTTP", "HTTPS"} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(seen, "%s %s %s\n", name, r.Method, r.RequestURI)
			routes.ServeHTTP(w, r)
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		if name == "HTTP" {
			server.Start()
		} else {
			server.TLS = &tls.Config{Certificates: []tls.Certificate{s.certificate()}}
			server.StartTLS()
		}
		s.last = append(s.last, func() error { server.Close(); return nil })
		s.Setenv(name, strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port))
	}
	s.last = append(s.last, seen.Close)
	for _, file := range files {
		s.Check(os.WriteFile(s.MkAbs(file), []byte(os.Expand(s.ReadFile(file), s.Getenv)), 0o644))
	}
}

func (s *script) certificate(moreNames ...string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Check(err)
	sign := func(template, parent *x509.Certificate) []byte {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), key)
		s.Check(err)
		return der
	}
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "the test's CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	root := sign(ca, ca)
	s.Check(os.WriteFile(filepath.Join(s.work, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root}), 0o644))
	ca, err = x509.ParseCertificate(root)
	s.Check(err)
	leaf := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "the test's server"}, DNSNames: append(moreNames, "host.agentgate.internal")}, ca)
	return tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key}
}
