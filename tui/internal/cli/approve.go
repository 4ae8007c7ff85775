package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) approveCommand() *cobra.Command {
	var approval runner.Approval
	var selection selectionFlags
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Apply a change, or let a command run",
		Long: `Apply a change, or let a command run on this machine.

A change is merged with the project as it is now. On a conflict nothing is
written and it stays pending. What --only or --hunk leaves out is denied.`,
		Example: `  agentgate approve p1
  agentgate approve p1 --only src --hunk README.md:2
  agentgate approve p1 --branch fix-login`,
		SuggestFor:        []string{"accept", "apply", "allow", "yes"},
		Args:              takes(1, 1, "proposal"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Pending)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "digest", "branch"); err != nil {
				return err
			}
			if approval.Commit && approval.Branch != "" {
				return runner.Invalid.Errorf("--commit and --branch cannot go together").
					WithHint("--commit applies and commits here; --branch commits on a new branch and leaves your files alone")
			}
			part, err := a.part(cmd.Context(), args[0], selection)
			if err != nil {
				return err
			}
			approval.Proposal, approval.Selection = part.Proposal, part.Selection
			p, err := slowly(a, "applying "+part.Proposal.String(), func() (store.Proposal, error) {
				return a.client.Approve(cmd.Context(), approval)
			})
			if err == nil {
				a.printf("%s", decided(p))
			}
			return err
		},
	}
	selection.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&approval.Digest, "digest", "", "refuse unless the proposal has this `DIGEST`, or one that begins with these 12 or more digits")
	flags.BoolVar(&approval.Commit, "commit", false, "apply the change and commit just that")
	flags.StringVar((*string)(&approval.Branch), "branch", "", "commit the change on a new branch `NAME`, and leave your files alone")
	flags.BoolVar(&approval.Here, "here", false, "apply the change although the project is on another branch, or in a merge or rebase")
	flags.BoolVar(&approval.Withhold, "withhold", false, "keep a command's output from the task")
	flags.StringVar((*string)(&approval.Reason), "reason", "", "`TEXT` for the task and the journal")
	return cmd
}

// decided says in one line what became of a proposal.
func decided(p store.Proposal) string {
	text := p.ID.String() + " " + string(p.State)
	switch {
	case p.State != store.Approved || p.Decision == nil:
		return text
	case p.Command != nil:
		return text + ": " + shorten(safe.Command(p.Command.Args), 80)
	case p.Decision.Landing == nil:
		return text
	}
	landing, files := p.Decision.Landing, len(p.Files)
	if len(p.Decision.Selection) > 0 {
		text, files = text+" in part, and the rest denied", len(p.Decision.Selection)
	}
	if landing.Commit != nil && len(landing.Steps) == 0 {
		return text + ": " + words.Count(files, "file") + " in " + words.Commit(*landing.Commit)
	}
	text += ": " + words.Count(files, "file") + " applied"
	merged := 0
	for _, step := range landing.Steps {
		if step.Merged {
			merged++
		}
	}
	if merged > 0 {
		text += ", " + words.Count(merged, "file") + " merged with later edits"
	}
	if landing.Commit != nil {
		text += ", as " + words.Commit(*landing.Commit)
	}
	return text
}
