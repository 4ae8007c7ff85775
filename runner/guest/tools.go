//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"net"

	"agentgate/runner/internal/wire"
)

// relayTools is `agentgate mcp`. It reads none of what it carries, as the
// gateway is the supervisor's. Its own end, unlike that of its input, cancels
// every call.
func relayTools(stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	raw, err := net.Dial("unix", address)
	if err != nil {
		return 0, fmt.Errorf("cannot reach the supervisor: %w", err)
	}
	conn := wire.New(raw, wire.FromGuest)
	defer conn.Close()
	go func() {
		if conn.Begin(wire.OpTools, wire.None{}) == nil {
			_ = conn.SendData(stdin) // a failure shows in the output's
		}
	}()
	exit, err := conn.Output(stdout, stderr, nil)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the supervisor ended the session")
	}
	return exit.Code, err
}
