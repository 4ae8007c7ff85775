package gateway

import (
	"context"
	"net/http"
)

// Secrets is what adds credentials to requests, and keeps secrets out of what
// the task and the journal get.
type Secrets interface {
	// Opens reports whether requests to a host must be read, so that TLS to it
	// is to be opened. Host is in lower case, with no final dot and no brackets.
	Opens(host string, port int) bool
	// RoundTrip carries out each request that the gateway can read and policy
	// lets through. The request's URL says where it goes, whatever the task wrote
	// in its headers, and is https only if that server's certificate will be
	// verified. Next follows no redirect and decompresses nothing. Each piece of
	// the reply's body goes to the task as soon as it is read.
	//
	// An error with a method Status() int is answered with that status.
	RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error)
	// Tunnel returns nil if a connection that is not read may go to host:port,
	// though Mask finds something in the name. It may wait for the operator.
	Tunnel(ctx context.Context, address string) error
	// Mask returns text as the journal, the operator and the task may see it.
	Mask(text string) string
}

// noSecrets serves a sandbox that has none.
type noSecrets struct{}

func (noSecrets) Opens(string, int) bool  { return false }
func (noSecrets) Mask(text string) string { return text }

func (noSecrets) Tunnel(context.Context, string) error { return nil }

func (noSecrets) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	return next.RoundTrip(r)
}
