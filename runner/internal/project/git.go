package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/hostfile"
	"agentgate/runner"
)

// ErrNoGit is wrapped by the error of a git command on a host without git.
var ErrNoGit = errors.New("git is not on PATH")

// Git returns a command that runs the host's git in the project, with no hooks
// and no file system monitor. Never call it on a tree that a task wrote.
//
// Env is the operator's environment, less the variables that point git at
// another repository. Nil stands for this process's, less every GIT_ variable.
// The caller may add to the command's Env and set its Stdin.
func (p Project) Git(ctx context.Context, env []string, args ...string) *exec.Cmd {
	drop := choosesRepository
	if env == nil {
		env, drop = os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") }
	}
	program, found := p.findGit(env)
	cmd := exec.CommandContext(ctx, program, append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	if !found {
		cmd.Err = fmt.Errorf("%w: %w", ErrNoGit, runner.Failed.Errorf("this step needs it").WithHint("install git"))
	}
	cmd.Dir = p.Root
	cmd.Env = append(slices.DeleteFunc(slices.Clone(env), drop),
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(p.Root), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1")
	return cmd
}

// Output runs a command from [Project.Git] and returns what it printed. Its
// error quotes git's complaint and wraps the [*exec.ExitError].
func Output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, fmt.Errorf("git: %s (%w)", bytes.TrimSpace(exit.Stderr), err)
	}
	return out, err
}

// findGit passes over folders of the project, whose programs a task may have proposed.
func (p Project) findGit(env []string) (program string, found bool) {
	for program := range environ.Programs(env, "git") {
		if resolved, err := filepath.EvalSymlinks(filepath.Dir(program)); err == nil && !hostfile.Within(resolved, p.Root) {
			return program, true
		}
	}
	return "/git", false
}

// choosesRepository reports the variables that git sets for its hooks, from
// which agentgate may have been called.
func choosesRepository(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	switch name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
		return true
	}
	return false
}
