package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/runner"
)

// policyFlags say which policy an author's command is about. These commands
// read the files themselves: they start no supervisor and need no trust.
type policyFlags struct {
	dir, source, role, phase string
}

func (f *policyFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.dir, "directory", "C", ".", "work in the project that holds `DIR`")
	cmd.Flags().StringVar(&f.source, "policy", "", "a policy `FILE` or a preset's name, in place of the project's policy")
	_ = cmd.MarkFlagDirname("directory") // fails only for an unknown flag
}

// takeFile lets a command's one argument stand for --policy.
func (f *policyFlags) takeFile(args []string) error {
	if len(args) == 0 {
		return nil
	}
	if f.source != "" || args[0] == "" {
		return runner.Invalid.Errorf("name one policy").WithHint("give a file as the argument or with --policy, or neither for the project's")
	}
	f.source = args[0]
	return nil
}

// A loadedPolicy is a policy under the operator's ceiling, as a task would get it.
type loadedPolicy struct {
	*policy.Policy
	source, ceiling policy.Source
	// dir is the folder that the command works in, and root its project's top.
	dir, root string
}

func (a *app) loadPolicy(cmd *cobra.Command, f policyFlags) (l loadedPolicy, err error) {
	if err := refuseEmpty(cmd, "directory", "policy"); err != nil {
		return l, err
	}
	if l.dir, l.root, err = a.projectOf(f.dir); err != nil {
		return l, err
	}
	if f.source == "" {
		l.source, err = policy.Find(l.root)
	} else if f.source, err = a.policySource(f.source); err == nil {
		l.source, err = policy.Open(f.source)
	}
	if err == nil {
		l.ceiling, err = policy.Ceiling(a.home.SettingsDir(a.getenv))
	}
	if err == nil {
		l.Policy, err = policy.Compile(l.source, policy.Options{Ceiling: l.ceiling, Role: f.role, Phase: f.phase, Home: a.getenv("HOME")})
	}
	if err != nil {
		return l, policyError(err)
	}
	l.Policy = l.For(policy.Task{Project: l.root})
	return l, nil
}

// projectOf returns a folder without its links, and the top of the git work
// tree around it, or else the folder again. Like `run`, it stops below home.
func (a *app) projectOf(typed string) (dir, root string, err error) {
	if dir, err = a.folder(typed); err != nil {
		return "", "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", "", err
	}
	home, _ := filepath.EvalSymlinks(a.getenv("HOME")) // without one, the search goes on to the top
	for root = dir; root != "/" && root != home; root = filepath.Dir(root) {
		git := filepath.Join(root, ".git")
		if info, err := os.Stat(git); err == nil && info.Mode().IsRegular() {
			return dir, root, nil
		}
		if _, err := os.Lstat(filepath.Join(git, "HEAD")); err == nil {
			return dir, root, nil
		}
	}
	return dir, dir, nil
}

// policyError gives a fault in a policy its exit code and hint.
func policyError(err error) error {
	if e, ok := errors.AsType[*policy.Error](err); ok {
		return runner.Invalid.Errorf("%v", e).WithHint("%s", e.Hint)
	}
	return err
}
