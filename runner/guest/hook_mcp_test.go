//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/runner/internal/wire"
)

func TestHooksComeAsToolsThatAreNotListed(t *testing.T) {
	pass := func(event wire.HookEvent, input io.Reader, output io.Writer) error {
		if event != wire.HookResult {
			return errors.New("no such event")
		}
		_, err := io.Copy(output, input)
		return err
	}
	server := httptest.NewServer(hookRoutes(pass))
	defer server.Close()
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: &http.Client{Transport: &http.Transport{}}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) > 0 {
		t.Errorf("it lists %v, with %v", list, err)
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "result", Arguments: map[string]string{"a": `"b"`}})
	if err != nil || result.Content[0].(*mcp.TextContent).Text != `{"a":"\"b\""}` {
		t.Errorf("a hook gave %v, with %v", result, err)
	}
	if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "other"}); !strings.Contains(fmt.Sprint(err), "no such event") {
		t.Errorf("a hook that failed gave %v", err)
	}
}
