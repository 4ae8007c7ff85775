//go:build linux

package guest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agentgate/runner/internal/wire"
)

func FuzzHook(f *testing.F) {
	f.Add([]byte(`{"tool_name": "Bash", "tool_input": {"command": ["ls", "-l"], "description": "look"}}`))
	f.Add([]byte(`{"id": "a", "method": "tools/call", "params": {"name": "tool", "arguments": {}}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		var in hookInput
		if json.Unmarshal(input, &in) == nil {
			if call, err := json.Marshal(in.hook(wire.HookTool)); err != nil || len(call) > wire.FromGuest {
				t.Errorf("it makes a call of %d bytes: %v", len(call), err)
			}
		}
		reply := httptest.NewRecorder()
		serveMCPHook(reply, httptest.NewRequest(http.MethodPost, "/mcp", bytes.NewReader(input)), func(_ wire.HookEvent, from io.Reader, to io.Writer) error {
			_, err := io.Copy(to, from)
			return err
		})
		if reply.Code == http.StatusOK && !json.Valid(reply.Body.Bytes()) {
			t.Errorf("it answers %q", reply.Body)
		}
	})
}

func FuzzCommandLine(f *testing.F) {
	f.Add("request --reason why -- git push")
	f.Add("run -d --role reader -- true")
	f.Add("wait --timeout 5s t2")
	f.Fuzz(func(t *testing.T, line string) {
		op, ask, err := parse(strings.Fields(line))
		if err == nil && (op == "" || op == wire.OpRequest && len(ask.Command) == 0 || ask.Family.Timeout != nil && *ask.Family.Timeout < 0) {
			t.Errorf("%q reads as %q, %+v", line, op, ask)
		}
	})
}

func FuzzLocalRequest(f *testing.F) {
	f.Add("GET http://localhost:3000/a?b HTTP/1.1\r\n")
	f.Add("CONNECT [::1]:443 HTTP/1.1\r\n")
	f.Fuzz(func(t *testing.T, line string) {
		if port, head, ok := localRequest(line); ok && (strings.Trim(port, "0123456789") != "" || head != "" && strings.Count(head, "\n") != 2) {
			t.Errorf("%q goes to the port %q as %q", line, port, head)
		}
	})
}
