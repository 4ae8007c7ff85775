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
	server := &http.Server{Handler: http.HandlerFunc(g.serveHook), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // hooks fail open
	return nil
}

func (g *guest) serveHook(w http.ResponseWriter, r *http.Request) {
	var output bytes.Buffer
	if err := passHook(wire.HookEvent(strings.TrimPrefix(r.URL.Path, "/")), r.Body, &output, g.dial); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	} else if output.Len() == 0 {
		output.WriteString("{}")
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = output.WriteTo(w) // the agent may have stopped waiting
}
