package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/tui/internal/safe"
)

func (a *app) trustCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept the project's policy as it is now",
		Long: `Accept the project's policy as it is now, and print how it differs from the one
that you trusted before. No task starts under a policy that is new, changed or
gone until you have accepted that.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "directory"); err != nil {
				return err
			}
			dir, err := a.folder(dir)
			if err != nil {
				return err
			}
			trust, err := a.client.TrustOf(cmd.Context(), dir)
			if err != nil {
				return err
			}
			switch {
			case trust.Trusted && trust.Digest.IsZero():
				a.printf("%s has no policy, so the default preset holds", safe.Path(string(trust.Project)))
				return nil
			case trust.Trusted:
				a.printf("%s is already trusted", safe.Path(string(trust.Source)))
				return nil
			}
			if err := a.printTrust(trust); err != nil {
				return err
			}
			if err := a.client.Trust(cmd.Context(), trust); err != nil {
				return err
			}
			a.printf("trusted for %s", safe.Path(string(trust.Project)))
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "directory", "C", ".", "trust the project that holds `DIR`")
	_ = cmd.MarkFlagDirname("directory") // fails only for an unknown flag
	return cmd
}

// printTrust shows how a project's policy differs from the trusted one.
func (a *app) printTrust(t runner.Trust) error {
	news := safe.Path(string(t.Source)) + " has changed since you trusted it"
	switch {
	case t.Digest.IsZero():
		news = "the policy of " + safe.Path(string(t.Project)) + " is gone, so the default preset would hold"
	case t.Before == "":
		news = safe.Path(string(t.Source)) + " is a new policy"
	}
	a.printf("%s", a.ink.paint(bold, news))
	before, after := []byte(t.Before), []byte(t.Text)
	if string(before) == string(after) {
		return nil
	}
	return a.printHunks("", before, after, diff.Hunks(before, after))
}

// askTrust shows the operator the policy that refusal is about, and trusts it
// if they agree. It returns refusal if nobody can be asked.
func (a *app) askTrust(ctx context.Context, dir string, refusal error) error {
	keyboard := a.keyboard()
	if keyboard == nil || terminal(a.Err) == nil {
		return refusal
	}
	trust, err := a.client.TrustOf(ctx, dir)
	if err != nil || trust.Trusted {
		return err
	}
	// Stdout belongs to the task, or to its id.
	system := a.System
	system.Out = a.Err
	prompt := newApp(system)
	if err := prompt.printTrust(trust); err != nil {
		return err
	}
	drainInput(keyboard)
	fmt.Fprint(prompt.out, "A policy says what tasks may read, write and ask for. Trust this? [y/N] ")
	if err := prompt.out.Flush(); err != nil {
		return err
	}
	answer, err := bufio.NewReader(keyboard).ReadString('\n')
	if err != nil {
		fmt.Fprintln(a.Err)
	} else if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return a.client.Trust(ctx, trust)
	}
	return runner.Untrusted.Errorf("the policy is not trusted, so no task started").
		WithHint("accept it with `agentgate policy trust`, or name another with --policy")
}
