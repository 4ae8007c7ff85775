package netrule

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// reserved holds the ranges that lead inside and that netip does not call private.
var reserved = sync.OnceValue(func() (ranges []netip.Prefix) {
	for text := range strings.FieldsSeq("0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 ::/96 64:ff9b:1::/48 2001::/32 fec0::/10") {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// Private reports whether a host is known to lie off the public internet.
func Private(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return loopback(host)
	}
	ip = carried(ip)
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(ip) })
}

// carried returns the IPv4 address that NAT64 or 6to4 would deliver ip to, or else ip.
func carried(ip netip.Addr) netip.Addr {
	switch b := ip.As16(); {
	case [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b}:
		return netip.AddrFrom4([4]byte(b[12:]))
	case b[0] == 0x20 && b[1] == 0x02:
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return ip
}

// loopback reports whether a host is one of the spellings of the operator's machine.
func loopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == Operator || host == "localhost" || strings.HasSuffix(host, ".localhost")
}
