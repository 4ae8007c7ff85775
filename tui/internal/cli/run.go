package cli

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentgate/policies"
	"agentgate/runner"
	"agentgate/store"
)

func (a *app) runCommand() *cobra.Command {
	var spec runner.Spec
	var start startFlags
	var dir, policy string
	cmd := &cobra.Command{
		Use:   "run [flags] [--] COMMAND...",
		Short: "Run a command in a sandbox, and propose what it changes",
		Long: `Run a command in a locked container, on a snapshot of the project. Its input,
output and exit code pass through. What it changes becomes a proposal, and on a
terminal the review opens when it ends.

A command that is claude, codex, gemini or opencode starts that coding agent,
ready to work. What follows is a prompt, or the agent's own flags.

On a terminal, Ctrl-] opens the task's console, where you can decide a proposal
that waits, or detach. Flags end at the command.`,
		Example: `  agentgate run claude
  agentgate run -d codex 'make the tests pass'
  agentgate run -- go test ./...
  agentgate run -d --name fmt -- gofmt -w .
  agentgate run --policy strict -- sh`,
		SuggestFor:            []string{"start", "exec"},
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("agent") {
				return nil
			}
			return takes(1, math.MaxInt, "command")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := refuseEmpty(cmd, "directory", "name", "policy", "role", "phase", "image", "backend", "agent"); err != nil {
				return err
			}
			if dir, err = a.folder(dir); err != nil {
				return err
			}
			if policy, err = a.policySource(policy); err != nil {
				return err
			}
			spec.Command, spec.Dir, spec.Policy = args, store.Text(dir), store.Text(policy)
			return a.start(cmd.Context(), spec, start)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	start.addTo(cmd)
	flags.StringVarP(&dir, "directory", "C", ".", "run in `DIR`, and in the project that holds it")
	flags.StringVar(&spec.Name, "name", "", "a `NAME` that works wherever the task's id does")
	flags.StringVar(&policy, "policy", "", "a policy `FILE` or a preset's name, in place of the project's policy")
	flags.StringVar(&spec.Role, "role", "", "narrow the policy to this `ROLE`")
	flags.StringVar(&spec.Phase, "phase", "", "narrow the policy to this `PHASE`")
	flags.StringVar(&spec.Image, "image", "", "a container `IMAGE`, in place of this machine's toolchains")
	flags.StringVar(&spec.Agent, "agent", "", "start this `AGENT`: claude, codex, gemini, opencode or a profile of your own")
	flags.StringVar(&spec.Backend, "backend", "", "the `BACKEND` that makes the sandbox: docker, gvisor, bwrap or a runtime of the engine")
	completeBackend(cmd)
	// These fail only for an unknown flag.
	_ = cmd.MarkFlagDirname("directory")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(policies.Agents(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(policies.Presets(), cobra.ShellCompDirectiveDefault))
	return cmd
}

// startFlags are those that run and resume share.
type startFlags struct{ detach, terminal bool }

func (f *startFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.detach, "detach", "d", false, "print the task's id and leave it running")
	cmd.Flags().BoolVarP(&f.terminal, "tty", "t", false, "give the task a terminal even when it is detached or piped")
}

// start runs a task, and follows it unless it is detached.
func (a *app) start(ctx context.Context, spec runner.Spec, flags startFlags) error {
	spec.Env, spec.Detach = a.Env, flags.detach
	if flags.terminal || !flags.detach && a.interactive() {
		spec.Terminal = a.screenSize()
	}
	if err := a.offerServers(spec); err != nil {
		return err
	}
	r, err := a.launch(ctx, spec)
	if err != nil && runner.AsError(err).Code == runner.Untrusted {
		if err = a.askTrust(ctx, string(spec.Dir), err); err == nil {
			r, err = a.launch(ctx, spec)
		}
	}
	if err != nil {
		return err
	}
	if spec.Detach {
		r.close()
		a.printf("%s", r.task)
		return nil
	}
	return a.follow(ctx, r)
}

// folder returns the absolute path of a folder that exists.
func (a *app) folder(typed string) (string, error) {
	dir, err := a.abs(typed)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return "", runner.Invalid.Errorf("cannot work in %s: %v", dir, cause(err)).WithHint("-C takes a folder of the project")
	}
	return dir, nil
}

// policySource reads --policy. A preset's name is never taken for a file, so
// that a file in the project cannot be trusted in a preset's place.
func (a *app) policySource(typed string) (string, error) {
	if _, preset := policies.Preset(typed); preset || typed == "" {
		return typed, nil
	}
	file, err := a.abs(typed)
	if err == nil && (file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/") || strings.HasPrefix(file, "/proc/self/")) {
		return "", runner.Invalid.Errorf("the supervisor cannot read %s, which is this process's own", file).WithHint("save the policy in a file")
	}
	return file, err
}

// cause drops the operation and path from an error whose path is named already.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
