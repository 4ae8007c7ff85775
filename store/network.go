package store

import "time"

// KindNetwork is a request to reach a host.
const KindNetwork Kind = "network"

// A Destination is a host and port and, for an HTTP request that the gateway
// read, its method and its path without the query.
type Destination struct {
	Host   Text `json:"host"`
	Port   int  `json:"port"`
	Method Text `json:"method,omitempty"`
	Path   Text `json:"path,omitempty"`
}

// A Network is a connection or an HTTP request that waits at the gateway.
type Network struct {
	Destination
	Query Text `json:"query,omitempty"`
	// Size is the length of the request's body, and -1 if it does not say.
	Size   int64  `json:"size,omitempty"`
	Covers Extent `json:"covers"`
}

// An Extent says what the approval of a network request lets through.
type Extent string

// The extents.
const (
	// ExtentRequest is that request, with any like it that wait.
	ExtentRequest Extent = "request"
	// ExtentHost is each connection that waits for that host and port.
	ExtentHost Extent = "host"
	// ExtentRegistries is all that the request's grants name, for the rest of the task.
	ExtentRegistries Extent = "registries"
)

// Connections is a batch of what reached a sandbox's gateway.
type Connections struct {
	Connections []Connection `json:"connections"`
	// Cut is set on the last batch when the limit on recorded output is met.
	Cut bool `json:"cut,omitempty"`
}

// A Connection is one connection, or one HTTP request that the gateway read.
type Connection struct {
	Time time.Time `json:"time"`
	// Destination is zero if the task did not say in a way that could be read.
	Destination
	// Inbound is set for a connection that the operator forwarded to Port.
	Inbound bool `json:"inbound,omitempty"`
	// Address is the one that was dialled.
	Address string `json:"address,omitempty"`
	// Rule is the rule, grant or approval that let it through, if one did.
	Rule   Text `json:"rule,omitempty"`
	Status int  `json:"status,omitempty"`
	// Sent left the sandbox, and Received entered it.
	Sent     int64         `json:"sent,omitempty"`
	Received int64         `json:"received,omitempty"`
	Took     time.Duration `json:"took_ns,omitempty"`
	// Open marks one that went on. A later entry with the same time tells of its end.
	Open  bool `json:"open,omitempty"`
	Error Text `json:"error,omitempty"`
	// Repeats counts the refusals just like this one that followed it.
	Repeats int `json:"repeats,omitempty"`
}

func (Connections) eventType() Type { return "connections" }
