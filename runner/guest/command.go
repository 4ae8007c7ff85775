//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/execgate"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A command is the one program that a guest starts.
type command struct {
	gate    *gate
	mover   mover
	stopper stopper
	pid     atomic.Int64
}

// run starts the command, carries its streams, and sends its exit code once no
// process of the task is left.
func (c *command) run(conn *wire.Conn, openNetwork func(wire.Network) error) error {
	var start wire.Start
	if err := conn.Receive(&start); err != nil {
		return err
	}
	if err := openNetwork(start.Network); err != nil {
		return err
	}
	makeLinks(start.Links)
	if err := writeFiles(start.Files); err != nil {
		return err
	}
	program, err := find(start)
	if err != nil {
		return err
	}
	streams, err := openStreams(start.Terminal)
	if err != nil {
		return err
	}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	if err := c.start(conn, start, program, streams); err != nil {
		return err
	}
	if !streams.terminal {
		streams.closeTheirs()
	}
	go streams.feed(conn)
	var copying sync.WaitGroup
	for kind, from := range streams.outputs {
		// A terminal's end is an error, and the supervisor's ends the guest.
		copying.Go(func() { _, _ = io.Copy(conn.Writer(kind), from) })
	}
	code := reap(int(c.pid.Load()), children)
	// A terminal stays open until now, as a process may open it again by name.
	streams.closeTheirs()
	copying.Wait()
	c.gate.log.flush()
	return conn.Send(wire.Exit{Code: code})
}

// makeLinks fills the task's package caches. A link that fails only costs a download.
func makeLinks(links []wire.Link) {
	for _, link := range links {
		path := string(link.Path)
		if os.Symlink(string(link.To), path) != nil && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
			_ = os.Symlink(string(link.To), path)
		}
	}
}

// find looks for the program from the command's folder, on the command's PATH.
func find(start wire.Start) (string, error) {
	if err := os.Chdir(string(start.Dir)); err != nil {
		return "", fmt.Errorf("the folder %s is not in the task's snapshot", start.Dir)
	}
	for _, variable := range start.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", path) // fails only for a NUL, as the start then does
		}
	}
	program, err := exec.LookPath(start.Command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", cannotRun(start.Command[0], cause(err))
	}
	return program, nil
}

// start starts the process, under the gate if there are rules, and says so.
func (c *command) start(conn *wire.Conn, start wire.Start, program string, streams *streams) (err error) {
	args, gated := start.Command, start.Rules != nil && start.Rules.Frozen != nil
	if gated {
		program, args = start.Self[0], slices.Concat(start.Self, []string{trampolineRole, program}, args)
	}
	spawn := func() { err = c.spawn(program, args, start.Env, streams) }
	beforeMove := c.mover.helper()
	if start.Rules == nil {
		if beforeMove == nil || execgate.Watch(spawn, func(call *execgate.Call) { call.Allow() }, beforeMove) != nil {
			spawn()
		}
		if err != nil {
			return err
		}
		return conn.Send(wire.Running{})
	}
	if err := c.gate.setRules(*start.Rules); err != nil {
		return err
	}
	// The gate sends nothing before the supervisor has heard that the command runs.
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	c.gate.output, c.gate.log.to = conn, conn
	var running wire.Running
	if unwatched := execgate.Watch(spawn, c.gate.handle, beforeMove); unwatched != nil && gated {
		return fmt.Errorf("the policy has exec rules, and this sandbox cannot enforce them: %w", unwatched)
	} else if unwatched != nil {
		running.Unwatched = store.Text(unwatched.Error())
		spawn()
	}
	if err != nil {
		return err
	}
	err = conn.Send(running)
	if !gated {
		program, _ = filepath.Abs(program) // the folder was entered just now
		c.gate.log.add(store.Launch{Time: time.Now(), Exec: store.Exec{Program: store.Text(program), Args: args, Dir: start.Dir}})
	}
	return err
}

func (c *command) spawn(program string, args, env []string, streams *streams) error {
	attr := &syscall.ProcAttr{Env: env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: streams.terminal}}
	for _, f := range streams.theirs {
		attr.Files = append(attr.Files, f.Fd())
	}
	pid, err := forkLimited(program, args, attr)
	if err != nil {
		return cannotRun(args[0], err)
	}
	c.pid.Store(int64(pid))
	// At the memory limit the kernel should pick the task, and not its guest.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	return nil
}

func cannotRun(name string, err error) error {
	if _, statErr := exec.LookPath(name); errors.Is(err, syscall.ENOENT) && statErr == nil {
		err = errors.New("its interpreter is not there")
	}
	return fmt.Errorf("cannot run %s in the sandbox: %w", name, err)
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
	switch {
	case target == 0:
		return nil
	case k.All && k.Signal == "SIGSTOP":
		c.stopper.stop()
		return nil
	case k.All && k.Signal == "SIGCONT":
		c.stopper.goOn()
		return nil
	case k.All:
		target = -1
	}
	if err := syscall.Kill(target, unix.SignalNum(k.Signal)); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}
