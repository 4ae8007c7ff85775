package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/policy"
)

// dialTime is how long a server has to accept a connection, and again to finish TLS.
const dialTime = 30 * time.Second

// upstream reaches servers.
type upstream struct {
	g     *Gateway
	roots func() *x509.CertPool
	proxy func(*url.URL) (*url.URL, error)
	// viaProxy carries plain HTTP through the operator's proxy.
	viaProxy *http.Transport
	// unanswered holds the names behind that proxy whose lookup timed out.
	unanswered sync.Map
}

type dialer func(ctx context.Context, scheme string, to policy.Destination) (net.Conn, error)

func newUpstream(g *Gateway) *upstream {
	u := &upstream{g: g, proxy: proxyOf(g.Env), roots: sync.OnceValue(func() *x509.CertPool { return roots(g.CAs) })}
	u.viaProxy = u.transport(func(ctx context.Context, _ string, proxy policy.Destination) (net.Conn, error) {
		return u.dialProxy(ctx, proxy.Address())
	})
	u.viaProxy.Proxy = func(r *http.Request) (*url.URL, error) { return u.proxy(r.URL) }
	return u
}

func (u *upstream) transport(dial dialer) *http.Transport {
	const mostIdle = 64
	by := func(scheme string) func(context.Context, string, string) (net.Conn, error) {
		return func(ctx context.Context, _, address string) (net.Conn, error) {
			to, err := netrule.At(address, 0)
			if err != nil {
				return nil, err
			}
			conn, err := dial(ctx, scheme, to)
			if err != nil || scheme == "http" {
				return conn, err
			}
			return u.secure(ctx, conn, to.Host)
		}
	}
	return &http.Transport{
		DialContext: by("http"), DialTLSContext: by("https"),
		DisableCompression: true, ResponseHeaderTimeout: u.g.Patience, MaxResponseHeaderBytes: 1 << 20,
		ExpectContinueTimeout: time.Second, MaxIdleConns: mostIdle, MaxIdleConnsPerHost: mostIdle, IdleConnTimeout: time.Minute,
	}
}

// secure speaks TLS to a host whose certificate holds.
func (u *upstream) secure(ctx context.Context, conn net.Conn, host string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	secured := tls.Client(conn, &tls.Config{ServerName: host, RootCAs: u.roots(), NextProtos: []string{"http/1.1"}})
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return secured, nil
	}
	conn.Close()
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		err = fmt.Errorf("%w; the operator can name its CA in SSL_CERT_FILE for agentgate run", err)
	}
	return nil, err
}

// dial connects to a place that policy has let through. The scheme only picks the proxy.
func (u *upstream) dial(ctx context.Context, scheme string, to policy.Destination) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	if proxy, err := u.proxyFor(scheme, to); err != nil {
		return nil, err
	} else if proxy != nil {
		return u.dialThrough(ctx, proxy, to)
	}
	addresses, err := u.addresses(ctx, to)
	for i, ip := range addresses {
		// Each address has its share of the time, so that a dead one cannot use it all.
		try, cancel := context.WithTimeout(ctx, max(dialTime/time.Duration(len(addresses)), 3*time.Second))
		conn, failure := u.connect(try, netip.AddrPortFrom(ip, uint16(to.Port)).String())
		if cancel(); failure == nil {
			return conn, nil
		} else if i == 0 {
			err = failure
		}
	}
	return nil, err
}

func (u *upstream) connect(ctx context.Context, address string) (conn net.Conn, err error) {
	if u.g.Dial != nil {
		conn, err = u.g.Dial(ctx, address)
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if err != nil {
		return nil, err
	}
	return u.g.meter.wrap(conn), nil
}

// A barredError says that a name has no address that policy lets through.
type barredError struct {
	address netip.Addr
	rule    string
}

func (e *barredError) Error() string { return fmt.Sprintf("%s, for its address %s", e.rule, e.address) }

// addresses returns those of a host that may be dialled, IPv4 first.
func (u *upstream) addresses(ctx context.Context, to policy.Destination) (allowed []netip.Addr, err error) {
	if to.Host == policy.OperatorHost {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	} else if ip, err := netip.ParseAddr(to.Host); err == nil {
		return []netip.Addr{ip}, nil // it was judged as the host
	}
	found, err := u.resolve(ctx, to.Host)
	if err != nil {
		return nil, err
	}
	err = errors.New("it has no address")
	rules := u.g.Warden.Rules()
	for _, ip := range slices.Backward(found) {
		if r := rules.AddressOf(to, ip); r.Verdict == policy.Allow {
			allowed = slices.Insert(allowed, 0, ip.Unmap())
		} else {
			err = &barredError{ip.Unmap(), r.Rule}
		}
	}
	if len(allowed) == 0 {
		return nil, err
	}
	slices.SortStableFunc(allowed, func(a, b netip.Addr) int { return cmp.Compare(a.BitLen(), b.BitLen()) })
	return allowed, nil
}

// resolves reports whether a place is dialled at an address that its name gave.
func (u *upstream) resolves(to policy.Destination) bool {
	_, notAddress := netip.ParseAddr(to.Host)
	plain, _ := u.proxyFor("http", to)
	secure, _ := u.proxyFor("https", to)
	return notAddress != nil && to.Host != policy.OperatorHost && plain == nil && secure == nil
}

func (u *upstream) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if u.g.Resolve != nil {
		return u.g.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}
