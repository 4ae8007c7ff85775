package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// call passes a call to the server. Each report of progress gives it its time anew.
func (r *run) call(ctx context.Context, name string, input json.RawMessage) (*mcp.CallToolResult, error) {
	g, spec := r.server.gateway, r.server.spec
	calling, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.life, func() { cancel(nil) })()
	timer := time.AfterFunc(spec.Timeout, func() { cancel(silence(spec.Timeout)) })
	defer timer.Stop()
	token, forget := r.listen(func(report *mcp.ProgressNotificationParams) {
		timer.Reset(spec.Timeout)
		progressOf(ctx).relay(report.Progress, report.Total, cut(g.scrubText(report.Message), 1000))
	})
	defer forget()

	params := &mcp.CallToolParams{Name: name, Arguments: input}
	params.SetProgressToken(token)
	result, err := r.session.CallTool(calling, params)
	const unsure = "; the call may have had its effect"
	switch quiet, hung := errors.AsType[silence](context.Cause(calling)); {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, errors.New("the client stopped waiting, and the server was told to cancel" + unsure)
	case hung:
		err = quiet
	case errors.Is(err, mcp.ErrConnectionClosed) || spec.URL == "" && errors.Is(r.endOf(err), errEnded):
		r.end(r.endOf(err))
	}
	if fault := r.fault(); fault != nil {
		return nil, fmt.Errorf("%w"+unsure+", and the next one starts the server anew", fault)
	}
	if answered, ok := errors.AsType[*jsonrpc.Error](err); ok && !isFromTransport(err) {
		return nil, fmt.Errorf("the tool server %s answered with error %d: %s", spec.Name, answered.Code, cut(g.scrubText(answered.Message), 4000))
	}
	r.outdate() // which ends the run, if the server no longer answers at all
	err = fmt.Errorf("the tool server %s failed on %s: %w", spec.Name, name, err)
	g.host.Notice(g.scrubText(err.Error()))
	return nil, fmt.Errorf("%w"+unsure, err)
}

// isFromTransport tells the SDK's error for a request that did not get through
// from one that a server sent.
func isFromTransport(err error) bool {
	const rejected = -32005
	return errors.Is(err, &jsonrpc.Error{Code: rejected})
}

func (r *run) listen(listener func(*mcp.ProgressNotificationParams)) (token string, forget func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	token = strconv.Itoa(r.calls)
	r.listeners[token] = listener
	return token, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.listeners, token)
	}
}

func (r *run) hear(_ context.Context, report *mcp.ProgressNotificationClientRequest) {
	if report.Params == nil {
		return
	}
	token, _ := report.Params.ProgressToken.(string)
	r.mu.Lock()
	listener := r.listeners[token]
	r.mu.Unlock()
	if listener != nil {
		listener(report.Params)
	}
}
