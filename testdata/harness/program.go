package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (s *script) agentgate(args []string) {
	s.exits(append([]string{"0", "agentgate"}, args...))
}

func (s *script) exits(args []string) {
	words := s.asOperator(args[1:]...)
	s.expectExit(args[0], s.Exec(words[0], words[1:]...))
}

// expectExit names death by a signal as the signal's name.
func (s *script) expectExit(want string, err error) {
	got := "0"
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = strconv.Itoa(exit.ExitCode())
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			got = strings.TrimPrefix(unix.SignalName(status.Signal()), "SIG")
		}
	} else {
		s.Check(err)
	}
	if got != want {
		s.Fatalf("it ended with %s, want %s", got, want)
	}
}

// command prepares a program with the script's folder and environment.
func (s *script) command(ctx context.Context, args ...string) *exec.Cmd {
	// Only a program that testscript starts is given the whole environment.
	saved := filepath.Join(s.work, ".environment")
	s.Check(s.Exec("sh", "-c", `env -0 >"$0"`, saved))
	words := s.asOperator(args...)
	cmd := exec.CommandContext(ctx, "env", words...)
	cmd.Dir = s.MkAbs(".")
	cmd.Env = strings.Split(strings.TrimSuffix(s.ReadFile(saved), "\x00"), "\x00")
	cmd.WaitDelay = time.Second
	return cmd
}

func (s *script) until(args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	model := s.command(ctx, args[1:]...)
	s.awaitMatch(args[0], func() ([]byte, error) {
		cmd := exec.CommandContext(ctx, model.Path, model.Args[1:]...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = model.Dir, model.Env, model.WaitDelay
		return cmd.CombinedOutput()
	})
}

// awaitMatch leaves what it last saw as the script's stdout. A negated command
// needs a look that succeeds, since an error's text would not match either.
func (s *script) awaitMatch(pattern string, look func() ([]byte, error)) {
	re := s.pattern(pattern)
	var seen []byte
	matched := await(func() bool {
		var err error
		seen, err = look()
		return re.Match(seen) != s.negated && (err == nil || !s.negated)
	})
	_, _ = s.Stdout().Write(seen) // it is a buffer
	if !matched {
		s.Fatalf("gave up waiting after %v", patience)
	}
}

// A job is a program that runs while the script goes on.
type job struct {
	process *os.Process
	input   io.WriteCloser
	done    chan struct{}
	err     error // set once done is closed
}

func (s *script) start(args []string) {
	name := args[0]
	cmd := s.command(context.Background(), args[1:]...)
	stdout, err := os.Create(filepath.Join(s.work, name+".out"))
	s.Check(err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(s.work, name+".err"))
	s.Check(err)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	input, err := cmd.StdinPipe()
	s.Check(err)
	s.Check(cmd.Start())

	j := &job{process: cmd.Process, input: input, done: make(chan struct{})}
	go func() {
		j.err = cmd.Wait()
		close(j.done)
	}()
	s.jobs[name] = j
	s.undo = append(s.undo, func() error {
		_ = j.process.Kill() // it has usually ended
		<-j.done
		return nil
	})
}

func (s *script) job(name string) *job {
	j, ok := s.jobs[name]
	if !ok {
		s.Fatalf("nothing was started as %q", name)
	}
	return j
}

func (s *script) feed(args []string) {
	_, err := io.Copy(s.job(args[0]).input, bytes.NewReader(s.unescape(args[1])))
	s.Check(err)
}

func (s *script) signal(args []string) {
	signal := unix.SignalNum("SIG" + args[1])
	if signal == 0 {
		s.Fatalf("there is no signal %s", args[1])
	}
	if args[0] != "supervisor" {
		s.Check(s.job(args[0]).process.Signal(signal))
		return
	}
	pid := s.supervisorPID()
	s.Check(syscall.Kill(pid, signal))
	if !await(func() bool { return gone(pid) }) {
		s.Fatalf("the supervisor is still there")
	}
}

// gone counts a process that nobody has reaped, which has no command line.
func gone(pid int) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return len(line) == 0
}

func (s *script) ends(args []string) {
	j := s.job(args[0])
	var err error
	select {
	case <-j.done:
		err = j.err
	case <-time.After(patience):
		err = errors.New("it is still running")
	}
	fmt.Fprint(s.Stdout(), s.ReadFile(filepath.Join(s.work, args[0]+".out")))
	fmt.Fprint(s.Stderr(), s.ReadFile(filepath.Join(s.work, args[0]+".err")))
	s.expectExit(args[1], err)
}
