// Package hostcommand freezes a command that a task wants run outside its
// sandbox, and runs it once it is approved.
package hostcommand

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentgate/boundary/environ"
	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/store"
)

// Resolve works out what args would run, asked from dir in the project at root
// with the operator's environment. From outside the project it runs at the root.
func Resolve(args []string, dir, root string, env []string) (store.Command, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return store.Command{}, runner.Invalid.Errorf("an argument holds a NUL byte")
	}
	if dir = filepath.Clean(dir); !hostfile.Within(dir, root) {
		dir = root
	}
	if err := checkFolder(dir); err != nil {
		return store.Command{}, err
	}
	program, ok := lookPath(args[0], dir, env)
	if !ok {
		return store.Command{}, runner.NotFound.Errorf("there is no program %s outside the sandbox", args[0]).
			WithHint("a host command sees the real project and not the stage; `agentgate propose` offers new files")
	}
	digest, err := sum(program)
	return store.Command{Args: args, Program: store.Text(program), ProgramDigest: digest, Dir: store.Text(dir)}, err
}

// checkFolder refuses a path through a link, as the preview would not show where that leads.
func checkFolder(dir string) error {
	resolved, _ := filepath.EvalSymlinks(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || resolved != dir {
		return runner.Invalid.Errorf("%s is not a folder in the real project", dir).
			WithHint("ask from another folder, or offer this one first with `agentgate propose`")
	}
	return nil
}

// lookPath takes a name with a slash from dir, and any other from the PATH.
func lookPath(name, dir string, env []string) (string, bool) {
	if !strings.Contains(name, "/") {
		return environ.LookPath(env, name)
	} else if filepath.IsAbs(name) {
		dir = "/"
	}
	program, err := exec.LookPath(filepath.Join(dir, name))
	return program, err == nil
}

func sum(program string) (store.Digest, error) {
	f, err := os.Open(program)
	if err != nil {
		return store.Digest{}, err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return store.Digest(hash.Sum(nil)), err
}

// Unchanged fails unless the command would still run what was reviewed.
func Unchanged(c store.Command) error {
	if digest, err := sum(string(c.Program)); err != nil || digest != c.ProgramDigest {
		return runner.Stale.Errorf("%s has changed since the task asked to run it", c.Program).
			WithHint("deny this proposal, and the task can ask again")
	}
	return checkFolder(string(c.Dir))
}

// Run runs the command with no input and no terminal, and returns its exit code
// as a shell would give it. When ctx ends, the command's process group is ended.
func Run(ctx context.Context, c store.Command, env []string, stdout, stderr io.Writer) (int, error) {
	return Serve(ctx, c, env, nil, stdout, stderr)
}

// Serve is [Run] with input, which may be nil.
func Serve(ctx context.Context, c store.Command, env []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	if err := Unchanged(c); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, string(c.Program))
	cmd.Args, cmd.Dir = c.Args, string(c.Dir)
	cmd.Env = append(slices.Clip(env), "PWD="+cmd.Dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	// This also bounds the wait for a background process that keeps the output open.
	cmd.WaitDelay = 2 * time.Second
	err := runTied(cmd)
	if cmd.ProcessState == nil {
		return 0, fmt.Errorf("cannot start %s: %w", c.Program, err)
	}
	if ctx.Err() != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails only if none is left
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
