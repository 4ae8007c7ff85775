// Package netrule matches where a task wants to go against rules such as
// "GET api.example.com/repos/**".
//
// A host has one spelling here, so that a second cannot get round a rule. A
// path has many, as servers decode it differently. So a rule that lets through
// must match however the path is read, and a rule that holds back need match
// only one way.
package netrule

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Operator is the name of the operator's loopback.
const Operator = "host.agentgate.internal"

// WebSocket is the method that a request for a WebSocket is judged under. It is
// sent as a GET, but lets the task send whatever it likes.
const WebSocket = "WEBSOCKET"

// A Target is where a connection, or one HTTP request, goes.
type Target struct {
	// Host is as [Canonical] gives it.
	Host string
	Port int
	// Method is empty for a connection whose requests are not read. Path is as
	// it is sent, without the query.
	Method, Path string
}

// Address returns the host and port.
func (t Target) Address() string { return net.JoinHostPort(t.Host, strconv.Itoa(t.Port)) }

// Connection returns t without its request.
func (t Target) Connection() Target { return Target{Host: t.Host, Port: t.Port} }

// String returns t as a rule that permits it and nothing else.
func (t Target) String() string {
	if t.Method == "" {
		return t.Address()
	}
	return t.Method + " " + t.Address() + strings.ReplaceAll(t.Path, "*", "%2A")
}

// Canonical returns the one spelling of a host: lower case, without a final dot
// or brackets. It refuses what a resolver might read as an address in disguise,
// such as 0x7f.1.
func Canonical(host string) (string, error) {
	const longest, letters = 253, "abcdefghijklmnopqrstuvwxyz0123456789-_"
	if len(host) > longest+1 {
		return "", fmt.Errorf("a host's name has at most %d characters", longest)
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	name := strings.TrimSuffix(lowerASCII(host), ".")
	labels := strings.Split(name, ".")
	for _, label := range labels {
		if label == "" || strings.Trim(label, letters) != "" {
			return "", fmt.Errorf("%q is not a host's name or address", host)
		}
	}
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return "", fmt.Errorf("%q is not an address in the usual form", host)
	}
	return name, nil
}

// lowerASCII leaves the Kelvin sign, which [strings.ToLower] makes a k.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// At reads host[:port].
func At(authority string, usualPort int) (Target, error) {
	host, port := splitPort(authority)
	t := Target{Port: usualPort}
	var err error
	if t.Host, err = Canonical(host); err == nil && (port != "" || usualPort == 0) {
		t.Port, err = ParsePort(port)
	}
	return t, err
}

func splitPort(authority string) (host, port string) {
	if host, port, err := net.SplitHostPort(authority); err == nil {
		return host, port
	}
	if inner, ok := strings.CutPrefix(authority, "["); ok {
		return strings.TrimSuffix(inner, "]"), ""
	}
	return authority, ""
}

// ParsePort reads a port's number.
func ParsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port from 1 to 65535", text)
	}
	return int(port), nil
}

// ParseTarget reads a target as a person writes it: a host or a URL, perhaps
// after a method. Without a method, a path or a URL stands for a GET.
func ParseTarget(text string) (Target, error) {
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > 2 {
		return Target{}, errors.New("it is not a host or a URL, with at most a method before it")
	}
	place, usualPort := words[len(words)-1], 443
	scheme, rest, isURL := strings.Cut(place, "://")
	if isURL {
		if place = rest; scheme == "http" {
			usualPort = 80
		}
	}
	place, _, _ = strings.Cut(place, "?")
	authority, path, hasPath := strings.Cut(place, "/")
	t, err := At(authority, usualPort)
	if len(words) == 2 {
		t.Method, t.Path = strings.ToUpper(words[0]), "/"+path
	} else if isURL || hasPath {
		t.Method, t.Path = "GET", "/"+path
	}
	return t, err
}
