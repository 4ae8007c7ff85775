package harness

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcp puts the reference MCP servers and the conformance suite on the script's PATH.
func (s *script) mcp([]string) {
	cmd := exec.Command(filepath.Join(s.rig.checkout, ".ci", "mcp"))
	cmd.Stderr = os.Stderr
	folder, err := cmd.Output()
	s.Check(err)
	s.Setenv("PATH", strings.TrimSpace(string(folder))+":"+s.Getenv("PATH"))
}

// toolweb serves one tool over streamable HTTP on the host's loopback, at the
// port $TOOLWEB, to those who bear a token. The tool tells them their token.
func (s *script) toolweb(args []string) {
	bearer := "Bearer " + args[0]
	tools := mcp.NewServer(&mcp.Implementation{Name: "toolweb"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "whoami"}, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "you are " + r.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != bearer {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.last = append(s.last, func() error { server.Close(); return nil })
	s.Setenv("TOOLWEB", strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port))
}
