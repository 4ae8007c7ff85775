package credential

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"agentgate/boundary/environ"
)

// An operator is the circumstances in which sources are read.
type operator struct {
	env     []string
	project string
	// holder names the task or action, for an issuer's own log.
	holder string
	// hide is told of a secret that opens a source, so that it is masked too.
	hide func(secret string)
	// refused is what the source gave last, if a server has turned that down.
	refused string
}

// getenv returns the first of the variables that is set.
func (o operator) getenv(names ...string) string {
	for _, name := range names {
		if text := environ.Get(o.env, name); text != "" {
			return text
		}
	}
	return ""
}

// path resolves a name that may start with ~/ or be relative to the project.
func (o operator) path(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if o.getenv("HOME") == "" {
			return "", errors.New("HOME is not set")
		}
		return filepath.Join(o.getenv("HOME"), rest), nil
	}
	if filepath.IsAbs(name) {
		return name, nil
	}
	return filepath.Join(o.project, name), nil
}

// client has the operator's proxy, and the authorities in the file that a
// variable names. It follows no redirect, as that would carry a token along.
func (o operator) client(authorities string) (*http.Client, error) {
	proxy := (&httpproxy.Config{
		HTTPProxy: o.getenv("HTTP_PROXY", "http_proxy"), HTTPSProxy: o.getenv("HTTPS_PROXY", "https_proxy"), NoProxy: o.getenv("NO_PROXY", "no_proxy"),
	}).ProxyFunc()
	transport := &http.Transport{DisableKeepAlives: true, Proxy: func(r *http.Request) (*url.URL, error) { return proxy(r.URL) }}
	if name := o.getenv(authorities, "SSL_CERT_FILE"); name != "" {
		certificates, err := os.ReadFile(name)
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("cannot read authorities from %s: %w", name, cmp.Or(err, errors.New("it holds no certificate")))
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}
