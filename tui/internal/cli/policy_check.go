package cli

import (
	"github.com/spf13/cobra"

	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) policyCheckCommand() *cobra.Command {
	var flags policyFlags
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check a policy, and say what a task may do under it",
		Long: `Check the project's policy, or a file or preset, under your ceiling. A fault is
reported with its line and column, and exits 2. A rule that can never decide
anything is a warning, and leaves the exit code 0.`,
		Args: takes(0, 1, "file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.takeFile(args); err != nil {
				return err
			}
			p, err := a.loadPolicy(cmd, flags)
			if err != nil {
				return err
			}
			if err := p.CheckMounts(); err != nil {
				return policyError(err)
			}
			for _, skill := range p.Skills() {
				if err := skill.Check(skill.From); err != nil {
					return policyError(err)
				}
			}
			if _, err := p.Test(); err != nil {
				return policyError(err)
			}
			a.printCheck(p)
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}

func (a *app) printCheck(p loadedPolicy) {
	warnings := p.Lint()
	for _, w := range warnings {
		a.printf("%s:%d:%d: %s %s", safe.Path(w.File), w.Line, w.Column, a.ink.paint(yellow, "warning:"), safe.Line(w.Message))
		a.printf("  hint: %s", safe.Line(w.Hint))
	}
	result := safe.Path(p.source.Name) + " is valid"
	if p.source.IsZero() {
		result = safe.Path(p.root) + " has no policy, so the default preset holds"
	}
	if !p.ceiling.IsZero() {
		result += " under " + safe.Path(p.ceiling.Name)
	}
	if len(warnings) > 0 {
		result += ", with " + words.Count(len(warnings), "warning")
	}
	a.printf("%s", a.ink.paint(bold, result))
	for _, line := range p.Summary() {
		a.printf("  %s", safe.Line(line))
	}
}
