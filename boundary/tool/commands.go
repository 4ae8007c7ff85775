package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The gateway's own tools. No server's tool has such a name, as theirs hold a __.
const (
	requestTool = "request"
	proposeTool = "propose"
	waitTool    = "wait_child"
)

const instructions = `You are in a sandbox. Your edits are staged, and reach the real project only when the operator approves them. ` +
	`Some calls wait for the operator, which can take minutes. A denial says why: change course instead of trying again.`

type commandArguments struct {
	// Child has the arguments of request too.
	Child
	Message, Task, Text string
	Seconds             *float64
}

func (g *Gateway) offerCommands() {
	g.offerCommand(&mcp.Tool{
		Name: requestTool,
		Description: "Ask the operator to run a command outside the sandbox, in the real project. Waits for the decision, and returns " +
			"the command's output and exit code. The command does not see edits that are still staged. Use it only for what cannot be done inside.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["command"], "additionalProperties": false, "properties": {
			"command": {"type": "array", "items": {"type": "string"}, "minItems": 1, "description": "The program and its arguments. No shell is added."},
			"reason": {"type": "string", "description": "Why it is needed, for the operator."},
			"folder": {"type": "string", "description": "Where to run it. The folder that the task started in, if left out."}}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) {
		return g.host.Request(ctx, a.Command, a.Folder, a.Reason)
	})
	g.offerCommand(&mcp.Tool{
		Name: proposeTool,
		Description: "Propose your edits so far to the operator, and wait for the decision, which may come with reasons and comments. " +
			"Edits that are left when the task ends are proposed without this.",
		InputSchema: json.RawMessage(`{"type": "object", "additionalProperties": false, "properties": {
			"message": {"type": "string", "description": "What was changed and why, as for a commit."}}}`),
	}, func(ctx context.Context, a commandArguments) (Reply, error) { return g.host.Propose(ctx, a.Message) })
}

func (g *Gateway) offerCommand(t *mcp.Tool, do func(context.Context, commandArguments) (Reply, error)) {
	schema, err := compileSchema(t.InputSchema)
	if err != nil {
		panic(err) // it is written above
	}
	g.commands = append(g.commands, t.Name)
	g.front.AddTool(t, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call, err := g.readCall(request)
		if err == nil {
			err = schema.check(call)
		}
		var arguments commandArguments
		if err == nil {
			err = json.Unmarshal(call.Input, &arguments)
		}
		if err != nil {
			return g.failure(g.refuse(call, err)), nil
		}
		defer progressOf(ctx).say("under way")()
		reply, err := do(ctx, arguments)
		if err != nil {
			return g.failure(causeOf(ctx, err)), nil
		}
		return textResult(g.scrubText(reply.text(t.Name == requestTool || t.Name == waitTool)), reply.Code != 0), nil
	})
}

func (r Reply) text(withCode bool) string {
	var parts []string
	for _, part := range []string{r.Stdout, r.Stderr} {
		if part != "" {
			parts = append(parts, strings.TrimSuffix(part, "\n"))
		}
	}
	if withCode {
		parts = append(parts, fmt.Sprintf("exit code %d", r.Code))
	}
	return strings.Join(parts, "\n")
}
