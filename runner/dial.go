package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"agentgate/runner/internal/socket"
	"agentgate/runner/internal/wire"
)

// SupervisorRole is the argument that makes this program the supervisor. The
// home follows it.
const SupervisorRole = "__supervisor"

// A connection is one call, which ends with its context.
type connection struct {
	*wire.Conn
	ctx      context.Context
	greeting wire.Greeting
}

// explain turns a failure to receive into an error for the operator.
func (c *connection) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case hungUp(err):
		return Failed.Errorf("the supervisor ended before it answered").
			WithHint("staged work is kept: `agentgate ls` and `agentgate pending` show where things stand")
	}
	return AsError(err)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// begin connects and sends a request. The supervisor greets each connection
// that it will serve, so one that is just leaving is never sent a request, and
// trying again is safe.
func (c *Client) begin(ctx context.Context, op wire.Op, request any) (*connection, error) {
	const attempts = 4
	for range attempts {
		conn, err := c.greet(ctx)
		if err == nil {
			conn, err = c.meet(conn, op)
		}
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case err == nil:
			if err := conn.Begin(op, request); err != nil {
				conn.Close()
				return nil, conn.explain(err)
			}
			return conn, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case refused:
			return nil, refusal
		case errors.Is(err, errRetired):
		case !hungUp(err) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ECONNREFUSED):
			return nil, Failed.Errorf("cannot reach the supervisor in %s: %v", c.home, err).
				WithHint("set AGENTGATE_HOME to a folder of your own")
		case c.passive:
			return nil, ErrNotRunning
		}
		if err := c.spawn(); err != nil {
			return nil, err
		}
	}
	return nil, Failed.Errorf("the supervisor does not stay up").WithHint("see %s", c.logPath())
}

func (c *Client) greet(ctx context.Context) (*connection, error) {
	raw, err := socket.Dial(string(c.home))
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: wire.New(raw, wire.FromOperator), ctx: ctx}
	conn.CloseWith(ctx)
	if err := conn.Receive(&conn.greeting); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *Client) logPath() string { return filepath.Join(string(c.home), "supervisor.log") }

// spawn starts a supervisor, and waits for it to say on its standard output
// that one is listening, or why none can.
func (c *Client) spawn() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := c.openLog()
	if err != nil {
		return Failed.Errorf("cannot keep state in %s: %v", c.home, err).WithHint("set AGENTGATE_HOME to a folder that you can write")
	}
	defer log.Close()
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ours.Close()

	keepDescriptors()
	cmd := exec.Command(program, SupervisorRole, string(c.home))
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", theirs, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return Failed.Errorf("cannot start the supervisor: %v", err)
	}
	go func() { _ = cmd.Wait() }() // reaps it, should it end before this process

	err = wire.New(ours, wire.FromOperator).Receive(&wire.None{})
	if hungUp(err) {
		return Failed.Errorf("the supervisor ended as it started").WithHint("see %s", c.logPath())
	} else if err != nil {
		return AsError(err)
	}
	return nil
}

// keepDescriptors keeps what this process inherited from the supervisor, which
// would hold a caller's pipes and locks open for as long as it lives.
func keepDescriptors() {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func (c *Client) openLog() (*os.File, error) {
	if err := os.MkdirAll(string(c.home), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(c.logPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}
