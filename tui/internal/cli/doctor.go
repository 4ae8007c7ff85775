package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
)

func (a *app) doctorCommand() *cobra.Command {
	var checkup runner.Checkup
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and prove each lock in a real sandbox",
		Long: `Start sandboxes on each backend, and try each lock from inside. The first backend
is the one that run would use. It exits 1 if that cannot be used, or if any
backend states a lock that does not hold. No task is recorded.`,
		Example:    "  agentgate doctor\n  agentgate doctor --backend gvisor --json",
		SuggestFor: []string{"diagnose", "info"},
		Args:       takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "backend", "image"); err != nil {
				return err
			}
			checkup.Env = a.Env
			d, err := slowly(a, "trying each lock in a sandbox", func() (runner.Diagnosis, error) { return a.client.Doctor(cmd.Context(), checkup) })
			if err != nil && cmd.Context().Err() != nil {
				return err
			} else if err != nil {
				problem := runner.AsError(err)
				d = runner.Diagnosis{Faults: []runner.Fault{{Message: problem.Message, Hint: problem.Hint}}, Backends: []runner.BackendReport{}}
			}
			if !asJSON {
				a.printDiagnosis(d)
			} else if err := a.printJSON(d); err != nil {
				return err
			}
			if !d.OK {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&checkup.Backend, "backend", "", "try only this `BACKEND`")
	cmd.Flags().StringVar(&checkup.Image, "image", "", "try them with this `IMAGE`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	completeBackend(cmd)
	return cmd
}

func completeBackend(cmd *cobra.Command) {
	// It fails only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions([]string{"docker", "gvisor", "bwrap"}, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) printDiagnosis(d runner.Diagnosis) {
	for _, r := range d.Backends {
		a.printf("%s", strings.TrimSpace(a.ink.paint(bold, safe.Line(r.Name))+"  "+a.ink.paint(faint, safe.Line(string(r.Engine)))))
		var rows [][]string
		for _, check := range r.Checks {
			look := map[runner.Proof]style{runner.Proved: green, runner.Broken: red, runner.Lacking: faint, runner.Stated: faint}[check.Result]
			rows = append(rows, []string{a.ink.paint(look, safe.Line(string(check.Result))), safe.Line(check.Name), safe.Line(string(check.Detail))})
		}
		a.printTable("  ", rows)
		if r.Fault != nil {
			a.printFault("  ", *r.Fault)
		}
		a.printf("")
	}
	for _, fault := range d.Faults {
		a.printFault("", fault)
	}
	if len(d.Backends) > 0 {
		a.printf("%s", verdictOn(d))
	}
}

func (a *app) printFault(indent string, fault runner.Fault) {
	a.printf("%s%s", indent, safe.Line(string(fault.Message)))
	if fault.Hint != "" {
		a.printf("%s%s %s", indent, a.ink.paint(faint, "hint:"), safe.Line(string(fault.Hint)))
	}
}

func verdictOn(d runner.Diagnosis) string {
	first := safe.Line(d.Backends[0].Name)
	failed := slices.IndexFunc(d.Backends, runner.BackendReport.Failed)
	usable := slices.IndexFunc(d.Backends, func(r runner.BackendReport) bool { return r.Fault == nil })
	switch {
	case failed >= 0:
		return safe.Line(d.Backends[failed].Name) + " failed a check: do not rely on it"
	case usable < 0:
		return "no task can run on " + first
	case usable > 0:
		return "no task can run on " + first + ", but one can with --backend " + safe.Line(d.Backends[usable].Name)
	}
	return "tasks can run on " + first + ", and no check failed"
}
