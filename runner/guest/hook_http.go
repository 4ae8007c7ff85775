//go:build linux

package guest

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"

	"agentgate/runner/internal/wire"
)

// listenForHooks serves [wire.HookAddress] for as long as the guest runs.
func (g *guest) listenForHooks() error {
	listener, err := net.Listen("tcp", wire.HookAddress)
	if err != nil {
		return fmt.Errorf("the agent's hooks cannot be heard at %s: %w", wire.HookAddress, cause(err))
	}
	pass := func(event wire.HookEvent, input io.Reader, output io.Writer) error {
		return passHook(event, input, output, g.dial)
	}
	server := &http.Server{Handler: hookRoutes(pass), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // hooks fail open
	return nil
}

// A hookPasser is [passHook] with its way to the supervisor.
type hookPasser func(event wire.HookEvent, input io.Reader, output io.Writer) error

func hookRoutes(pass hookPasser) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch post, mcp := r.Method == http.MethodPost, r.URL.Path == "/mcp"; {
		case post && mcp:
			serveMCPHook(w, r, pass)
		case post:
			serveHook(w, r, pass)
		case mcp: // it offers no stream
			w.WriteHeader(http.StatusMethodNotAllowed)
		default: // nor a login
			http.NotFound(w, r)
		}
	}
}

func serveHook(w http.ResponseWriter, r *http.Request, pass hookPasser) {
	var output bytes.Buffer
	if err := pass(wire.HookEvent(strings.TrimPrefix(r.URL.Path, "/")), r.Body, &output); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	} else if output.Len() == 0 {
		output.WriteString("{}")
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = output.WriteTo(w) // the agent may have stopped waiting
}
