package tool_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAServerThatDiesIsStartedAgain(t *testing.T) {
	r := newRig(t, allowAll)
	r.add("echo", "", anything, echo)
	r.add("fail", "", anything, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, errors.New("no\x1b[2J " + secret)
	})
	r.add("die", "", anything, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		r.locked(func() { r.conn.Close() })
		return nil, nil
	})
	c := r.connect("")
	c.gives("s__fail", `{}`, "error: ", "answered with error", "no [redacted]")
	for range 5 {
		c.gives("s__echo", `{}`, "{}")
		c.gives("s__die", `{}`, "error: ", "the tool server s failed: it ended; last words", "may have had its effect")
		r.holds(next(r, r.notices), "the tool server s failed: it ended; last words")
	}
	c.gives("s__echo", `{}`, "error: ", "failed 5 times")
}

// byHand plays a server that answers with what reply gives for a method.
func byHand(reply func(method string) string) func(net.Conn) {
	return func(conn net.Conn) {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			var request struct {
				ID     json.RawMessage
				Method string
			}
			_ = json.Unmarshal(lines.Bytes(), &request)
			answer := map[string]string{
				"server/discover": `"error": {"code": -32601, "message": "no"}`,
				"initialize":      `"result": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}}`,
			}[request.Method]
			if answer == "" && request.ID != nil {
				answer = reply(request.Method)
			}
			if answer != "" {
				fmt.Fprintf(conn, "listening…\r\n{\"log\": 1}\n{\"jsonrpc\": \"2.0\", \"id\": %s, %s}\r\n", request.ID, answer)
			}
		}
	}
}

const oneTool = `"result": {"tools": [null, {"name": "a", "inputSchema": {"type": "object"}}, {"name": "b"}]`

func TestBadServers(t *testing.T) {
	listing := func(call string) func(net.Conn) {
		return byHand(func(method string) string {
			return map[string]string{"tools/list": oneTool + "}", "tools/call": call}[method]
		})
	}
	for name, c := range map[string]struct {
		serve   func(net.Conn)
		timeout string
		want    string
	}{
		"logs to its output": {listing(`"result": {"content": [{"type": "text", "text": "fine"}]}`), "1m", "fine"},
		"reads nothing":      {func(net.Conn) {}, "100ms", "did not answer within 100ms"},
		"says nothing":       {func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }, "100ms", "did not answer within 100ms"},
		"hangs in a call":    {listing(""), "2s", "failed on a: it did not answer within 2s"},
		"ends at once":       {func(conn net.Conn) { conn.Close() }, "1m", "it ended; last words"},
		"answers nonsense":   {listing(`"result": {"content": [{"type": "smell"}]}`), "1m", "failed on a"},
		"pages for ever":     {byHand(func(string) string { return oneTool + `, "nextCursor": "again"}` }), "1m", "have no end"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "tools: {s: {command: [server], allow: [a], timeout: "+c.timeout+"}}")
			r.serve = c.serve
			r.connect("").gives("s__a", `{}`, c.want)
			if c.want != "fine" {
				r.holds(next(r, r.notices), c.want)
			}
		})
	}
}

func TestAWebServerThatGoesAway(t *testing.T) {
	var r *rig
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	r = newRig(t, "tools: {s: {default: allow, url: "+web.URL+"}}")
	r.add("echo", "", anything, echo)
	c := r.connect("")
	c.gives("s__echo", `{"a": 1}`, `{"a":1}`)
	web.Listener.Close()
	web.CloseClientConnections()
	c.gives("s__echo", `{}`, "error: ", "the tool server s failed")
	r.holds(next(r, r.notices), "the tool server s failed")
}

const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"

func TestABadMessageGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	r := newRig(t, "limits: {tool_message: 100kB}")
	conn := r.dial()
	replies := bufio.NewReader(conn)
	padding := `"params":{"id":"inner","a":"` + strings.Repeat("x", 300_000) + `"}`
	for _, c := range [][3]string{
		{"\ufeff" + hello[:len(hello)-1] + "\r", `"id":0`, `"name":"agentgate"`},
		{"hello", `"id":null`, "-32700"},
		{`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, `"id":null`, "-32600"},
		{`{"id":"a-1","method":"ping"}`, `"id":"a-1"`, "-32600"},
		{`{"jsonrpc":"2.0","id":2,"method":"tools/call",` + padding + `}`, `"id":2`, "limits.tool_message"},
		{`{"method":"tools/call",` + padding + `,"jsonrpc":"2.0","id":3}`, `"id":3`, "limits.tool_message"},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call"}`, `"id":4`, `"error"`},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":null}`, `"id":4`, `"error"`},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":5}}`, `"id":4`, `"error"`},
		{`{"jsonrpc":"2.0","id":4,"method":"dance"}`, `"id":4`, "-32601"},
		{"\n\n" + `{"jsonrpc":"2.0","id":4,"method":"ping"}`, `"id":4`, `"result":{}`},
	} {
		must(io.WriteString(conn, c[0]+"\n"))
		r.holds(must(replies.ReadString('\n')), c[1:]...)
	}
	r.holds(next(r, r.notices), "refused a message", "not JSON")
}

func TestATasksClientsShareOneBudget(t *testing.T) {
	r := newRig(t, "limits: {tool_message: 100kB}\ntools: {s: {command: [server], default: ask}}")
	r.add("a", "", anything, echo)
	large := `{"a": "` + strings.Repeat("x", 90_000) + `"}`
	said := r.connect("").later(t.Context(), "s__a", large)
	first := next(r, r.asks)
	r.connect("").later(t.Context(), "s__a", large)
	next(r, r.asks)
	third := r.connect("")
	third.gives("s__a", large, "too many requests")
	first.answer <- errors.New("no")
	next(r, said)
	third.later(t.Context(), "s__a", large)
	next(r, r.asks)
}

type script struct {
	io.Reader
	strings.Builder
}

func (*script) Close() error { return nil }

func TestTheEndOfInputCancelsOnlyWhatWaitsForTheOperator(t *testing.T) {
	r := newRig(t, `tools: {s: {command: [server], ask: [held], allow: [free]}}`)
	r.add("held", "", anything, echo)
	r.add("free", "", anything, echo)
	s := &script{Reader: strings.NewReader(hello +
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s__held"}}` + "\n" +
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"s__free","arguments":{"made":true}}}`)}
	if err := r.gateway.Serve(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	r.holds(s.String(), "closed its input", `{\"made\":true}`)
}

func FuzzServe(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"request","arguments":{"command":["a"]}}}`)
	f.Add(`{"id":` + strings.Repeat("1", 5000))
	f.Fuzz(func(t *testing.T, input string) {
		r := build(t, "limits: {tool_message: 4KiB}")
		r.notices = make(chan string, len(input))
		s := &script{Reader: strings.NewReader(hello + input)}
		_ = r.gateway.Serve(t.Context(), s)
		for line := range strings.Lines(s.String()) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("it wrote %q", line)
			}
		}
	})
}
