package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"agentgate/boundary/environ"
	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
)

// Env is a variable of the operator's environment.
type Env string

func (e Env) String() string { return "the variable " + string(e) }

func (e Env) read(_ context.Context, o operator) (*value, error) {
	if o.getenv(string(e)) == "" {
		return nil, errors.New("it was not set when the task was started; set it, and run or resume the task again")
	}
	return textValue(o.getenv(string(e)))
}

// File is a file, by a path that is absolute, starts with ~/ or is relative to the project.
type File string

func (f File) String() string { return "the file " + string(f) }

// Path returns where the file is, for an operator's environment and a project.
func (f File) Path(env []string, project string) (string, error) {
	return operator{env: env, project: project}.path(string(f))
}

func (f File) read(_ context.Context, o operator) (*value, error) {
	name, err := o.path(string(f))
	if err != nil {
		return nil, err
	}
	data, err := hostfile.Read(name, largest)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, err
	}
	return textValue(string(data))
}

var errTooLarge = hostfile.SizeError{Limit: largest}

// Command is a program that prints the secret. It runs in the operator's home
// folder and not the project, so that the project's files have no say in it.
type Command []string

func (c Command) String() string {
	if len(c) == 3 && c[0] == "sh" && c[1] == "-c" {
		return "the command `" + c[2] + "`"
	}
	return "the command `" + strings.Join(c, " ") + "`"
}

func (c Command) read(ctx context.Context, o operator) (*value, error) {
	program, err := o.lookPath(c[0])
	if err != nil {
		return nil, err
	}
	var out bounded
	cmd := exec.CommandContext(ctx, program, c[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout = append([]string{}, o.env...), "/", &out
	if info, err := os.Stat(o.getenv("HOME")); err == nil && info.IsDir() {
		cmd.Dir = o.getenv("HOME")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a helper may leave an agent behind that holds the pipe
	switch err := cmd.Run(); {
	case out.full:
		return nil, errTooLarge
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		// What it printed may hold the secret.
		return nil, fmt.Errorf("%w; run it by hand to see why", err)
	}
	return textValue(out.data.String())
}

func (o operator) lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return o.path(name)
	}
	if program, found := environ.LookPath(o.env, name); found {
		return program, nil
	}
	return "", fmt.Errorf("there is no program %s on the PATH", name)
}

// bounded gathers output, and fails past the limit.
type bounded struct {
	data bytes.Buffer
	full bool
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.full = b.full || b.data.Len()+len(p) > largest; b.full {
		return 0, errTooLarge
	}
	return b.data.Write(p)
}
