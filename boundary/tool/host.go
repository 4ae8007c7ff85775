// Package tool is the gateway between a task and its MCP servers.
//
// To the task a [Gateway] is one MCP server, whose tools are those that policy
// lists of each server behind it, and its own, such as request and propose. It
// starts a server when its tools are first listed or called, and offers a tool
// only while its definition is the pinned one. A call is checked against that
// definition's schema, put to the [Host], and only then passed on. What comes
// back is cleared of hidden characters and masked.
//
// Nothing else crosses: no prompts, resources or logs come in, and no server
// can ask the task's model or its user for anything.
package tool

import (
	"context"
	"io"
	"net/http"

	"agentgate/boundary/policy"
)

// A Host decides, records and starts things for one task's gateway. Its errors
// are shown to the task.
type Host interface {
	// Rules returns the task's policy as it is now.
	Rules() *policy.Policy
	// Start starts a server, or makes ready the way to it. ctx ends with its use.
	Start(ctx context.Context, server policy.ToolServer) (Link, error)

	// Pins returns a server's accepted definitions. It is given those that the
	// server lists now, and may accept them if it has none yet.
	Pins(ctx context.Context, server policy.ToolServer, listed Definitions) (Definitions, error)
	// Review puts changes to the operator, whose approval pins them.
	Review(server policy.ToolServer, changes []Change) (Review, error)

	// Admit returns once a call may be made and is recorded, or says why it may
	// not. Finish must then be called, and the result is held back if that fails.
	Admit(ctx context.Context, call Call) (finish func(Result) error, err error)
	// Refused records a call that never came to a verdict.
	Refused(call Call, why string)

	// Request and Propose do what the commands of those names do.
	Request(ctx context.Context, command []string, folder, reason string) (Reply, error)
	Propose(ctx context.Context, message string) (Reply, error)

	// Mask hides the secrets in text.
	Mask(text string) string
	// Secret names a secret in text, such as "a GitHub token", or returns "".
	Secret(text string) string
	// Notice tells the operator, the task and the journal of a fault.
	Notice(text string)
}

// A Link is the way to a server: a Stream if it has a command, or else a Transport.
type Link struct {
	// Closing Stream must end any read or write that waits.
	Stream    io.ReadWriteCloser
	Transport http.RoundTripper
	// Stop ends the server. It returns what is known of why it ended by itself.
	Stop func() (lastWords string)
}

// A Definition is what a server says of a tool.
type Definition struct {
	// Text is what a task is told, as indented JSON.
	Text string `json:"text"`
	// Sum is a SHA-256 in hex, and is what is compared. It is taken before masking,
	// which differs from task to task and could hide a change.
	Sum string `json:"sum"`
}

// Definitions holds tools by the names that they are offered under.
type Definitions map[string]Definition

// A Change is a definition that is not the pinned one. Before is empty for a new tool.
type Change struct {
	Name, Before string
	After        Definition
}

// A Review is a proposal of changes.
type Review interface {
	// Decided waits for the decision, and returns nil if the changes are pinned.
	// It withdraws the proposal if ctx ends. It is called once.
	Decided(ctx context.Context) error
	// Await waits for the decision on behalf of a call, which blocks the task.
	Await(ctx context.Context)
}

// A Call is a task's wish to call a tool.
type Call struct {
	Name      string
	Arguments policy.Arguments
	// Input is Arguments as the server will get them, and Masked as they may be
	// recorded. Secret names the first secret in them, if there is one.
	Input, Masked []byte
	Secret        string
	// The rest is zero for a tool that policy denies by its name.
	Server      policy.ToolServer
	Description string
	// Sum is that of the tool's definition.
	Sum string
}

// A Result is what came of a call.
type Result struct {
	// Output is the result in JSON, as the task will get it.
	Output []byte
	// Failed is set if the tool reports an error in it.
	Failed bool
	// Cleared counts the control and hidden characters that were taken out.
	Cleared int
	// Err says why there is no output.
	Err error
}

// A Reply is what one of the sandbox's own commands prints and exits with.
type Reply struct {
	Stdout, Stderr string
	Code           int
}
