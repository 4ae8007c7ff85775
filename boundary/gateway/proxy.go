package gateway

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
)

// proxyOf returns what picks the operator's proxy for a URL. A setting that
// cannot be used is an error, and never a reason to go direct.
func proxyOf(env []string) func(*url.URL) (*url.URL, error) {
	either := func(name string) string {
		return cmp.Or(environ.Get(env, name), environ.Get(env, strings.ToUpper(name)))
	}
	// The library drops a setting that it cannot parse, so it only says who is exempt.
	exempt := (&httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: either("no_proxy")}).ProxyFunc()
	settings := map[string]string{"http": cmp.Or(either("http_proxy"), either("all_proxy")), "https": cmp.Or(either("https_proxy"), either("all_proxy"))}
	return func(to *url.URL) (*url.URL, error) {
		setting := strings.TrimSpace(settings[to.Scheme])
		if setting == "" || to.Hostname() == policy.OperatorHost {
			return nil, nil
		} else if through, _ := exempt(to); through == nil {
			return nil, nil
		}
		if !strings.Contains(setting, "://") {
			setting = "http://" + setting
		}
		ports := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
		through, err := url.Parse(setting)
		if err != nil || through.Hostname() == "" || ports[through.Scheme] == "" {
			// The setting is not quoted, as it may hold a password.
			return nil, fmt.Errorf("the operator's proxy setting for %s is not an http, https or socks5 URL", to.Scheme)
		}
		through.Host = net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), ports[through.Scheme]))
		return through, nil
	}
}

func (u *upstream) proxyFor(scheme string, to policy.Destination) (*url.URL, error) {
	return u.proxy(&url.URL{Scheme: scheme, Host: to.Address()})
}

// checkForProxy judges the addresses of a name that the operator's proxy will
// resolve again. Behind a proxy many a machine resolves nothing, and then the
// proxy's own rules are all that guard its network.
func (u *upstream) checkForProxy(ctx context.Context, to policy.Destination) error {
	const patience = 2 * time.Second
	if _, slow := u.unanswered.Load(to.Host); slow {
		return nil
	}
	lookup, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := u.addresses(lookup, to)
	if _, barred := errors.AsType[*barredError](err); barred {
		return err
	}
	if errors.Is(lookup.Err(), context.DeadlineExceeded) {
		u.unanswered.Store(to.Host, true)
	}
	return nil
}

func (u *upstream) dialProxy(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	conn, err := u.connect(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("the operator's proxy does not answer: %w", err)
	}
	return conn, nil
}

func (u *upstream) dialThrough(ctx context.Context, through *url.URL, to policy.Destination) (net.Conn, error) {
	if err := u.checkForProxy(ctx, to); err != nil {
		return nil, err
	}
	conn, err := u.dialProxy(ctx, through.Host)
	if err == nil && through.Scheme == "https" {
		conn, err = u.secure(ctx, conn, through.Hostname())
	}
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	tunnel := conn
	if strings.HasPrefix(through.Scheme, "socks") {
		err = socks(conn, through, to)
	} else {
		tunnel, err = connectThrough(conn, through, to)
	}
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("through the operator's proxy: %w", err)
	}
	return tunnel, nil
}

func connectThrough(conn net.Conn, through *url.URL, to policy.Destination) (net.Conn, error) {
	r := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.Address()}, Host: to.Address(), Header: http.Header{}}
	if user := through.User; user != nil {
		password, _ := user.Password()
		r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := r.Write(conn); err != nil {
		return nil, err
	}
	in := bufio.NewReader(conn)
	reply, err := http.ReadResponse(in, r)
	if err != nil {
		return nil, err
	} else if reply.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return unread(conn, in), nil
}

func socks(conn net.Conn, through *url.URL, to policy.Destination) error {
	dialer, err := proxy.FromURL(through, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", to.Address())
	}
	return err
}

// dialled is a dialer whose work is done.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }
