// Package demo makes the scratch project that `agentgate demo` works on.
//
// The project is a small git repository of shell scripts, so it needs no
// toolchain. Among them is agent.sh, which plays the agent: it edits the
// others, runs their test, proposes the change and asks for a host command.
package demo

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/runner"
)

// Proposals is how many proposals the agent makes before it waits.
const Proposals = 2

// Command returns the agent's command, to be run in the project.
func Command() []string { return []string{"sh", "agent.sh"} }

//go:embed project
var project embed.FS

// NewProject makes the project in a new folder under parent, or under the
// temporary folder if that is empty, and returns its absolute path.
func NewProject(ctx context.Context, parent string, env []string) (string, error) {
	dir, err := os.MkdirTemp(parent, "agentgate-demo-")
	if err != nil {
		return "", runner.Failed.Errorf("cannot make a scratch project: %v", err).WithHint("set TMPDIR to a folder that you can write")
	}
	if err := fill(ctx, dir, env); err != nil {
		_ = os.RemoveAll(dir) // the first error says more
		return "", err
	}
	return filepath.Abs(dir)
}

func fill(ctx context.Context, dir string, env []string) error {
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	// These two would take effect in agentgate's own repository if they lay in it.
	for name, text := range map[string]string{".gitignore": ".env\n", ".env": "GREET_API_KEY=made-up-for-the-demo\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"init", "-q"},
		{"symbolic-ref", "HEAD", "refs/heads/main"},
		{"config", "user.name", "Demo"},
		{"config", "user.email", "demo@example.com"},
		{"config", "commit.gpgSign", "false"},
		{"config", "tag.gpgSign", "false"},
		{"add", "."},
		{"commit", "-q", "-m", "Greet people by name"},
	} {
		if err := git(ctx, dir, env, args); err != nil {
			return err
		}
	}
	return nil
}

// git runs without the operator's configuration and GIT_ variables, whose
// hooks, or whose repository, have no part in the demo.
func git(ctx context.Context, dir string, env, args []string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		what := strings.TrimSpace(fmt.Sprintf("%v %s", err, bytes.TrimSpace(out)))
		return runner.Failed.Errorf("cannot make the scratch project: git %s: %s", args[0], what).WithHint("the demo needs git on the PATH")
	}
	return nil
}
