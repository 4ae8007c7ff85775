package gateway

import (
	"context"
	"net/http"
)

// Secrets is what adds credentials to requests, and keeps secrets out of what
// the task and the journal get.
type Secrets interface {
	// Opens reports whether requests to a host must be read, so that TLS to it
	// is to be opened. It is asked about hosts that policy does not deny.
	Opens(host string, port int) bool
	// Exchange carries out one request that policy lets through, by calling
	// [Exchange.Send] at most once. The gateway writes each piece of the reply's
	// body to the task as soon as it is read, and closes the body. A [*Refusal]
	// is answered as it says, and any other error with 502.
	Exchange(*Exchange) (*http.Response, error)
	// Mask returns text as the journal, the operator and the task may see it.
	Mask(text string) string
}

// An Exchange is one HTTP request that the gateway can read, on its way out.
type Exchange struct {
	// Request is the gateway's own copy, to change at will. Its URL's scheme is
	// https only if the server's certificate will be verified.
	Request *http.Request
	// Host and Port are where it goes, whatever its headers say. Host is in
	// lower case, with no final dot and no brackets.
	Host string
	Port int
	// Send sends a request there. It follows no redirect, so each step of one is
	// an exchange of its own. A reply of 101 has the connection as its body.
	Send func(*http.Request) (*http.Response, error)
	// Ask puts this one request to the operator, with why as its risk, although
	// policy allows it. It returns nil on a yes, and else the error to pass on.
	Ask func(ctx context.Context, why string) error
	// Use notes that a credential is about to be added. The first use of each is
	// durable when Use returns nil.
	Use func(credential string) error
}

// A Refusal is a no, in words for the task.
type Refusal struct {
	// Status is that of the reply. Zero stands for 403.
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }
