package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/boundary/policy"
)

var errUnknown = errors.New("there is no such tool")

// call answers with an error of the protocol only for a name that means
// nothing. Any other fault is a result, so that the model gets to read it.
func (g *Gateway) call(ctx context.Context, request *mcp.CallToolRequest) (mcp.Result, error) {
	result, err := g.pass(ctx, request)
	if errors.Is(err, errUnknown) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: g.scrubText(err.Error())}
	} else if err != nil {
		return g.failure(causeOf(ctx, err)), nil
	}
	return result, nil
}

func (g *Gateway) pass(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call, err := g.readCall(request)
	if err != nil {
		return nil, g.refuse(call, err)
	}
	s := g.servers[policy.ServerOf(call.Name)]
	if s == nil {
		return nil, g.refuse(call, fmt.Errorf("%w; %s", errUnknown, g.host.Rules().ToolByName(call.Name).Rule))
	}
	// What is denied by its name starts no server.
	if g.host.Rules().ToolByName(call.Name).Verdict != policy.Deny {
		t, err := s.find(ctx, call.Name)
		if err == nil {
			err = t.schema.check(call)
		}
		if err != nil {
			return nil, g.refuse(call, causeOf(ctx, err))
		}
		call.Server, call.Description, call.Sum = s.spec, t.offer.Description, t.definition.Sum
	}
	finish, err := g.host.Admit(ctx, call)
	if err != nil {
		return nil, err
	}
	answer, result := g.invoke(ctx, s, call)
	if err := finish(result); err != nil {
		return nil, fmt.Errorf("%s was called, but its result could not be recorded and is withheld: %w", call.Name, err)
	}
	return answer, result.Err
}

// invoke makes a call that is admitted, if the tool is still the one that was judged.
func (g *Gateway) invoke(ctx context.Context, s *server, call Call) (*mcp.CallToolResult, Result) {
	r, err := s.current(ctx, false)
	if err != nil {
		return nil, Result{Err: fmt.Errorf("the call was not made: %w", causeOf(ctx, err))}
	}
	t, _, _ := s.lookUp(call.Name)
	if t == nil || t.definition.Sum != call.Sum {
		return nil, Result{Err: fmt.Errorf("the server changed %s while the call waited, so the call was not made", call.Name)}
	}
	answer, err := r.call(ctx, t.ownName, call.Input)
	if err != nil {
		return nil, Result{Err: errors.New(g.scrubText(err.Error()))}
	}
	return g.scrubResult(answer)
}

// readCall writes the arguments out again, so that the server cannot read in
// them anything but what was judged, such as the first of two keys of one name.
func (g *Gateway) readCall(request *mcp.CallToolRequest) (call Call, err error) {
	call.Name = cut(g.scrubText(request.Params.Name), 2*longestName)
	if call.Arguments, err = policy.ParseArguments(request.Params.Arguments); err == nil {
		call.Input, err = encode(call.Arguments, "")
	}
	if err != nil {
		return call, err
	}
	call.Masked, err = encode(rewrite(map[string]any(call.Arguments), func(text string) string {
		masked := g.host.Mask(text)
		if masked != text && call.Secret == "" {
			call.Secret = g.host.Secret(text)
		}
		return masked
	}), "")
	return call, err
}

func (g *Gateway) refuse(call Call, why error) error {
	g.host.Refused(call, g.scrubText(why.Error()))
	return fmt.Errorf("%s was not called: %w", call.Name, why)
}

func (g *Gateway) failure(err error) *mcp.CallToolResult {
	return textResult("agentgate: "+g.scrubText(err.Error()), true)
}

func textResult(text string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}
}

// causeOf puts words to an error that only says that ctx has ended.
func causeOf(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), errLeft):
		return errLeft
	}
	return errors.New("the client stopped waiting")
}

// decodeTree reads what was just encoded, and keeps its numbers as they are written.
func decodeTree(value any) (map[string]any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return policy.ParseArguments(data)
}
