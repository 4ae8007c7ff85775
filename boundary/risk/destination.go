package risk

import (
	"net/netip"
	"strings"

	"agentgate/boundary/internal/netrule"
)

// The codes of a network request's risks.
const (
	PrivateAddress = "private-address"
	OddHost        = "odd-host"
)

// OfDestination returns the risks of reaching a host, with this path and query if they are known.
func OfDestination(host, resource string) (risks []Risk) {
	_, notAddress := netip.ParseAddr(host)
	switch {
	case host == netrule.Operator:
		risks = append(risks, Risk{Code: PrivateAddress, Message: "This is a port of your own machine. What listens there may trust whoever reaches it."})
	case netrule.Private(host):
		risks = append(risks, Risk{Code: PrivateAddress, Message: "This address is on your machine or its network. What listens there may trust whoever reaches it."})
	case notAddress == nil:
		risks = append(risks, Risk{Code: OddHost, Message: "The task gives an address and no name, so nothing says whose it is."})
	case strings.Contains("."+host, ".xn--"):
		risks = append(risks, Risk{Code: OddHost, Message: "The name stands for letters outside ASCII, which can pass for another name's."})
	}
	return append(risks, OfText("the URL", resource)...)
}
