package cli

import (
	"strconv"
	"strings"
	"time"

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
			if err := readScope(cmd, &approval); err != nil {
				return err
			}
			part, err := a.part(cmd.Context(), args[0], selection)
			if err != nil {
				return err
			}
			approval.Proposal, approval.Selection = part.Proposal, part.Selection
			p, err := slowly(a, "applying "+part.Proposal.String(), func() (store.Proposal, error) {
				return a.client.Approve(cmd.Context(), approval)
			})
			if err != nil {
				return err
			}
			a.printf("%s", decided(p))
			a.noteFeedback(cmd.Context(), p)
			if p.Change != nil {
				for _, install := range words.Installs(p.Change, p.Decision.Selection) {
					a.notef("%s", install)
				}
			}
			return nil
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
	flags.BoolVar(&approval.NoResume, "no-resume", false, noResumeUsage)
	flags.String("scope", string(store.ScopeOnce), "remember the approval of an exec, a host or a tool: `once`, or for its task or project")
	flags.String("for", "", "let what --scope remembers expire after a `DURATION`, such as 30m, 2h or 7d")
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{"once", "task", "project"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// readScope reads --scope and --for.
func readScope(cmd *cobra.Command, approval *runner.Approval) error {
	switch scope := store.Scope(cmd.Flag("scope").Value.String()); scope {
	case store.ScopeOnce:
	case store.ScopeTask, store.ScopeProject:
		approval.Scope = scope
	default:
		return runner.Invalid.Errorf("--scope %q is not a scope", scope).WithHint("choose from once, task, project")
	}
	lifetime := cmd.Flag("for")
	if !lifetime.Changed {
		return nil
	}
	if approval.For = parseLifetime(lifetime.Value.String()); approval.For <= 0 {
		return runner.Invalid.Errorf("--for %q is not a length of time", lifetime.Value).WithHint("write one such as 30m, 2h or 7d")
	}
	if approval.Scope == "" {
		return runner.Invalid.Errorf("--for needs something to expire").WithHint("add --scope task or --scope project")
	}
	return nil
}

// parseLifetime reads a duration, or a number of days. It is zero for all else.
func parseLifetime(text string) time.Duration {
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 16)
		if err != nil {
			return 0
		}
		return time.Duration(days) * 24 * time.Hour
	}
	lifetime, _ := time.ParseDuration(text)
	return lifetime
}

// decided says in one line what became of a proposal.
func decided(p store.Proposal) string {
	text := p.ID.String() + " " + string(p.State)
	switch {
	case p.State != store.Approved || p.Decision == nil:
		return text
	case p.Command != nil:
		return text + ": " + shorten(safe.Command(p.Command.Args), 80)
	case p.Decision.Grant != nil:
		return text + ", granting " + words.Grant(*p.Decision.Grant)
	case p.Network != nil, p.Tool != nil:
		return text + ": " + shorten(safe.Line(string(p.Title)), 80)
	case p.Exec != nil:
		return text + ": " + shorten(safe.Command(p.Exec.Args), 80)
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
