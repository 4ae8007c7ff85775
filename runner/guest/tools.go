//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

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

const joinGroupFlag = "--join-group"

// joinParentsGroup empties the process group that an agent made for its MCP server.
// At its exit Codex waits two seconds for that group to go, and only then reaps the
// server, whose remains keep the group in being. The end of its input still ends this one.
func joinParentsGroup() {
	signal.Ignore(syscall.SIGINT) // an interrupt is for the agent, which may go on
	if group, err := syscall.Getpgid(os.Getppid()); err == nil {
		_ = syscall.Setpgid(0, group) // a failure costs only that wait
	}
}
