package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/tui/internal/safe"
)

func (a *app) initCommand() *cobra.Command {
	var typed string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a policy that fits the project",
		Long: `Write a commented agentgate.yaml at the top of the project, with checks and rules
for the languages and tools found there. A policy that exists is never replaced.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "directory"); err != nil {
				return err
			}
			_, root, err := a.projectOf(typed)
			if err != nil {
				return err
			}
			if home, _ := filepath.EvalSymlinks(a.getenv("HOME")); root == "/" || hostfile.Within(home, root) {
				return runner.Invalid.Errorf("%s cannot be a project: a task could read all your files", root).
					WithHint("change to a project's folder, or name one with -C")
			}
			existing, err := policy.Find(root)
			if err != nil {
				return policyError(err)
			}
			if !existing.IsZero() {
				return runner.Invalid.Errorf("the project has a policy already, in %s", existing.Name).
					WithHint("edit it, or remove it to start again")
			}
			file := filepath.Join(root, policy.FileName)
			text, kinds := policy.Starter(root)
			if err := createFile(file, text); err != nil {
				return runner.Failed.Errorf("cannot write %s: %v", file, cause(err)).WithHint("check the folder's permissions and free space")
			}
			if len(kinds) > 0 {
				a.printf("wrote %s for %s", safe.Path(file), strings.Join(kinds, ", "))
			} else {
				a.printf("wrote %s", safe.Path(file))
			}
			a.notef("read it, then accept it with `agentgate policy trust`")
			return nil
		},
	}
	cmd.Flags().StringVarP(&typed, "directory", "C", ".", "write the policy of the project that holds `DIR`")
	_ = cmd.MarkFlagDirname("directory") // fails only for an unknown flag
	return cmd
}

// createFile writes a new file, or leaves none: half a policy could be valid.
func createFile(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name) // the first error is the one to report
	}
	return err
}
