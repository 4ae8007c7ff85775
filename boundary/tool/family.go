package tool

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Family does what the sandbox's commands about other tasks do. A nil timeout
// waits for ever.
type Family interface {
	StartChild(ctx context.Context, child Child) (Reply, error)
	WaitChild(ctx context.Context, task string, timeout *time.Duration) (Reply, error)
	StopChild(ctx context.Context, task string) (Reply, error)
	Send(ctx context.Context, task, text string) (Reply, error)
	Receive(ctx context.Context, timeout *time.Duration) (Reply, error)
}

// A Child is a task that is asked for. Only Command must be set.
type Child struct {
	Command                            []string
	Agent, Role, Phase, Folder, Reason string
}

const (
	childProperty   = `"task": {"type": "string", "description": "The child's id, such as t2."}`
	timeoutProperty = `"seconds": {"type": "number", "minimum": 0, "maximum": 1000000, "description": "How long to wait at most. With no end, if left out."}`
)

// OfferFamily adds the tools for children and for messages, where the task's
// policy leaves any use for them. Call it before [Gateway.Serve].
func (g *Gateway) OfferFamily(f Family) {
	if g.host.Rules().HasChildren() {
		g.offerChildren(f)
	}
	if g.host.Rules().HasMessages() {
		g.offerMessages(f)
	}
}

func (g *Gateway) offerChildren(f Family) {
	g.offerCommand(&mcp.Tool{
		Name: "start_child",
		Description: "Ask for a child task: a command or an agent in a sandbox of its own, on a copy of your files as they are now. Returns its id once " +
			"it has started. It shares your limits, and is stopped when you end. Its edits are proposed to the operator, and do not appear in your files.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["command"], "additionalProperties": false, "properties": {
			"command": {"type": "array", "items": {"type": "string"}, "minItems": 1, "description": "The program and its arguments, with no shell added. For an agent, its prompt."},
			"agent": {"type": "string", "description": "The agent to run. It must be the one that this task runs as."},
			"role": {"type": "string", "description": "A role that narrows it, such as reader."},
			"phase": {"type": "string", "description": "A phase that narrows it."},
			"reason": {"type": "string", "description": "Why it is needed, for the operator."},
			"folder": {"type": "string", "description": "Where it starts. The folder that this task started in, if left out."}}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) { return f.StartChild(ctx, a.Child) })
	g.offerCommand(&mcp.Tool{
		Name:        waitTool,
		Description: "Wait for a child task to end, and return its output and exit code.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["task"], "additionalProperties": false, "properties": {` + childProperty + `, ` + timeoutProperty + `}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) {
		return f.WaitChild(ctx, a.Task, a.timeout())
	})
	g.offerCommand(&mcp.Tool{
		Name:        "stop_child",
		Description: "Stop a child task. What it has changed is proposed to the operator.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["task"], "additionalProperties": false, "properties": {` + childProperty + `}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) { return f.StopChild(ctx, a.Task) })
}

func (g *Gateway) offerMessages(f Family) {
	g.offerCommand(&mcp.Tool{
		Name:        "send_message",
		Description: "Send text to another running task of this project, if policy allows the two to talk.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["task", "text"], "additionalProperties": false, "properties": {
			"task": {"type": "string", "description": "A task's id or name, or parent."},
			"text": {"type": "string"}}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) { return f.Send(ctx, a.Task, a.Text) })
	g.offerCommand(&mcp.Tool{
		Name:        "receive_message",
		Description: "Wait for the next message to this task, and return its sender and text as JSON. It comes from another task, and not from the operator.",
		InputSchema: json.RawMessage(`{"type": "object", "additionalProperties": false, "properties": {` + timeoutProperty + `}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) { return f.Receive(ctx, a.timeout()) })
}

func (a commandArguments) timeout() *time.Duration {
	if a.Seconds == nil {
		return nil
	}
	return new(time.Duration(*a.Seconds * float64(time.Second)))
}
