//go:build linux

package guest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"agentgate/runner/internal/wire"
)

// serveMCPHook takes a hook as the call of an MCP tool that is named after its
// event, for an agent that can run no other hook without a shell. It lists no
// tools, so no model is offered them.
func serveMCPHook(w http.ResponseWriter, r *http.Request, pass hookPasser) {
	var call struct {
		ID     json.RawMessage
		Method string
		Params struct {
			ProtocolVersion string
			Name            wire.HookEvent
			Arguments       json.RawMessage
		}
	}
	if err := json.NewDecoder(io.LimitReader(r.Body, mostHookInput)).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	} else if call.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	quoted := func(text string) string {
		data, _ := json.Marshal(text) // a string has no way to fail
		return string(data)
	}
	answer := `"error": {"code": -32601, "message": "this server takes only hooks"}`
	switch call.Method {
	case "initialize":
		answer = `"result": {"protocolVersion": ` + quoted(call.Params.ProtocolVersion) + `, "capabilities": {"tools": {}}, "serverInfo": {"name": "agentgate-hooks", "version": "1"}}`
	case "ping":
		answer = `"result": {}`
	case "tools/list":
		answer = `"result": {"tools": []}`
	case "tools/call":
		var output bytes.Buffer
		if err := pass(call.Params.Name, bytes.NewReader(call.Params.Arguments), &output); err != nil {
			answer = `"error": {"code": -32602, "message": ` + quoted(err.Error()) + `}`
		} else {
			answer = `"result": {"content": [{"type": "text", "text": ` + quoted(output.String()) + `}]}`
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"jsonrpc": "2.0", "id": `+string(call.ID)+`, `+answer+`}`) // the agent may have stopped waiting
}
