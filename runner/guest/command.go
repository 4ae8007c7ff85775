package guest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"agentgate/runner/internal/wire"
)

// A command is the one program that a guest starts.
type command struct{ pid atomic.Int64 }

// run starts the command, carries its streams, and sends its exit code once no
// process of the task is left.
func (c *command) run(conn *wire.Conn) error {
	var start wire.Start
	if err := conn.Receive(&start); err != nil {
		return err
	}
	streams, err := openStreams(start.Terminal)
	if err != nil {
		return err
	}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	pid, err := spawn(start, streams)
	streams.closeTheirs()
	if err != nil {
		return err
	}
	c.pid.Store(int64(pid))
	if err := conn.Send(wire.None{}); err != nil {
		return err
	}
	go streams.feed(conn)
	var copying sync.WaitGroup
	for kind, from := range streams.outputs {
		// A terminal's end is an error, and the supervisor's ends the guest.
		copying.Go(func() { _, _ = io.Copy(conn.Writer(kind), from) })
	}
	code := reap(pid, children)
	copying.Wait()
	return conn.Send(wire.Exit{Code: code})
}

func spawn(start wire.Start, streams *streams) (pid int, err error) {
	// The program is looked for from the command's folder, on the command's PATH.
	if err := os.Chdir(string(start.Dir)); err != nil {
		return 0, fmt.Errorf("the folder %s is not in the task's snapshot", start.Dir)
	}
	for _, variable := range start.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", path) // fails only for a NUL, as the start then does
		}
	}
	name := start.Command[0]
	program, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, fmt.Errorf("cannot run %s in the sandbox: %w", name, cause(err))
	}
	attr := &syscall.ProcAttr{Env: start.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: streams.terminal}}
	for _, f := range streams.theirs {
		attr.Files = append(attr.Files, f.Fd())
	}
	pid, err = syscall.ForkExec(program, start.Command, attr)
	if errors.Is(err, syscall.ENOENT) {
		return 0, fmt.Errorf("cannot run %s in the sandbox: its interpreter is not there", name)
	} else if err != nil {
		return 0, fmt.Errorf("cannot run %s in the sandbox: %w", name, err)
	}
	// At the memory limit the kernel should pick the task, and not its guest.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	return pid, nil
}

func cause(err error) error {
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	return err
}

// reap collects children until the command has ended, kills the rest, and
// returns the command's exit code as a shell would give it.
func reap(command int, children <-chan os.Signal) int {
	code, ended := 0, false
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WALL, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return code
		case pid == command && !ended:
			code, ended = status.ExitStatus(), true
			if status.Signaled() {
				code = 128 + int(status.Signal())
			}
		case pid == 0:
			if ended {
				_ = syscall.Kill(-1, syscall.SIGKILL) // fails only if none is left
			}
			<-children
		}
	}
}

func (c *command) kill(k wire.Kill) error {
	target := -int(c.pid.Load())
	if target == 0 {
		return nil
	} else if k.All {
		target = -1
	}
	if err := syscall.Kill(target, syscall.Signal(k.Signal)); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}
