//go:build linux

package guest

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// streams are a command's three pipes, or its terminal.
type streams struct {
	terminal bool
	input    *os.File
	outputs  map[wire.Kind]*os.File
	// theirs become the command's descriptors 0, 1 and 2.
	theirs [3]*os.File
}

func openStreams(size store.Size) (*streams, error) {
	if size != (store.Size{}) {
		return openTerminal(size)
	}
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	errorOutput, stderr, errErr := os.Pipe()
	return &streams{
		input:   input,
		outputs: map[wire.Kind]*os.File{wire.Stdout: output, wire.Stderr: errorOutput},
		theirs:  [3]*os.File{stdin, stdout, stderr},
	}, errors.Join(inErr, outErr, errErr)
}

func openTerminal(size store.Size) (*streams, error) {
	ours, theirs, err := pty.Open()
	if err != nil {
		return nil, err
	}
	s := &streams{
		terminal: true,
		input:    ours,
		outputs:  map[wire.Kind]*os.File{wire.Stdout: ours},
		theirs:   [3]*os.File{theirs, theirs, theirs},
	}
	s.resize(size)
	return s, nil
}

func (s *streams) closeTheirs() {
	for _, f := range s.theirs {
		f.Close()
	}
}

// feed passes on input and sizes until the supervisor hangs up.
func (s *streams) feed(conn *wire.Conn) {
	for {
		frame, err := conn.Next()
		var control wire.Control
		switch {
		case err != nil:
			return
		case frame.Kind == wire.Stdin && len(frame.Body) > 0:
			_, _ = s.input.Write(frame.Body) // a command may close its input
		case frame.Kind == wire.Stdin && !s.terminal:
			s.input.Close()
		case s.terminal && frame.Decode(&control) == nil:
			s.resize(control.Size)
		}
	}
}

func (s *streams) resize(size store.Size) {
	if raw, err := s.input.SyscallConn(); err == nil {
		// It fails only once the terminal is closed.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
		})
	}
}
