package cli

import (
	"strings"
	"unicode"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) pruneCommand() *cobra.Command {
	var asJSON, dryRun bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete what old tasks hold in the journal, and give the disk back",
		Long: `Delete the output, diffs and other details of whole tasks from the journal, for
good: they can no longer be replayed, undone or resumed. Each record keeps its
header, so verify still passes, and the prune itself is recorded.

A task stays while it runs, has anything pending, has a stage, or holds a
project's grant. With no limit, prune only shows the journal's size.`,
		Example: "  agentgate prune --older-than 90d --dry-run\n  agentgate prune --max-size 2GiB",
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.pruning(cmd)
			if err != nil {
				return err
			} else if absent(string(a.home)) {
				return a.noJournal()
			}
			limited := p != store.Pruning{}
			p.DryRun = dryRun || !limited
			report, err := slowly(a, "pruning the journal", func() (store.PruneReport, error) { return a.client.Prune(cmd.Context(), p) })
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(report)
			case limited:
				a.printPruned(p, report)
			default:
				a.printf("the journal takes %s", words.Size(report.SizeBefore))
				a.notef("nothing was pruned; give --older-than or --max-size")
			}
			return nil
		},
	}
	cmd.Flags().String("older-than", "", "prune the tasks that were last active more than this `AGE` ago, such as 90d or 12h")
	cmd.Flags().String("max-size", "", "prune the oldest tasks until the journal fits in about this `SIZE`, such as 2GiB")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would go, and change nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *app) pruning(cmd *cobra.Command) (p store.Pruning, err error) {
	if err := refuseEmpty(cmd, "older-than", "max-size"); err != nil {
		return p, err
	}
	if text := cmd.Flag("older-than").Value.String(); text != "" {
		age := parseLifetime(text)
		if age <= 0 && strings.TrimRight(text, "dhms") != "0" {
			return p, runner.Invalid.Errorf("--older-than %s is not an age", text).WithHint("give a number and a unit, such as 90d or 12h")
		}
		p.Before = a.Now().Add(-age)
	}
	if text := cmd.Flag("max-size").Value.String(); text != "" {
		// As in a policy, MB is decimal and M is binary. A lone number could mean either bytes or megabytes.
		parse := units.RAMInBytes
		if lower := strings.ToLower(text); strings.HasSuffix(lower, "b") && !strings.HasSuffix(lower, "ib") {
			parse = units.FromHumanSize
		}
		if p.Size, err = parse(text); err != nil || p.Size <= 0 || !unicode.IsLetter(rune(text[len(text)-1])) {
			return p, runner.Invalid.Errorf("--max-size %s is not a size", text).WithHint("give a number and a unit, such as 500MiB or 2GiB")
		}
	}
	return p, nil
}

func (a *app) printPruned(p store.Pruning, r store.PruneReport) {
	const listed = 12
	did, keeps, after := "pruned", "kept", "now takes "
	if p.DryRun {
		did, keeps, after = "would prune", "would keep", "would take about "
	}
	for _, kept := range r.Kept {
		a.printf("%s %s: %s", keeps, kept.Task, safe.Line(string(kept.Why)))
	}
	if len(r.Pruned) == 0 {
		a.printf("there is nothing to prune; the journal takes %s", words.Size(r.SizeAfter))
	} else {
		ids := joinIDs(r.Pruned[:min(len(r.Pruned), listed)])
		if len(r.Pruned) > listed {
			ids += " and " + words.Count(len(r.Pruned)-listed, "other") + ", which --json lists"
		}
		a.printf("%s %s: %s", did, words.Count(len(r.Pruned), "task"), ids)
		a.printf("the journal %s%s, from %s", after, words.Size(r.SizeAfter), words.Size(r.SizeBefore))
	}
	if p.Size > 0 && r.SizeAfter > p.Size {
		a.notef("that is more than %s: every record's header stays, as does each task that is still needed", words.Size(p.Size))
	}
}
