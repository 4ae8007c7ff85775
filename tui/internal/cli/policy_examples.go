package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) policyTestCommand() *cobra.Command {
	var flags policyFlags
	cmd := &cobra.Command{
		Use:   "test [FILE]",
		Short: "Hold a policy to the examples in it",
		Long: `Judge each example under the policy's tests key, and print those whose verdict is
not the expected one. Exits 1 if there is one, or if there are no examples.`,
		Args: takes(0, 1, "file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.takeFile(args); err != nil {
				return err
			}
			p, err := a.loadPolicy(cmd, flags)
			if err != nil {
				return err
			}
			results, err := p.Test()
			if err != nil {
				return policyError(err)
			}
			if len(results) == 0 {
				return runner.Failed.Errorf("the policy has no tests").WithHint(`add some, such as tests: [{read: .env, expect: deny}]`)
			}
			failed := 0
			for _, r := range results {
				if !r.Passed() {
					failed++
					a.printf("%s:%d: %s %s: expected %s, got %s by %s", safe.Path(p.source.Name), r.Line, r.Kind, safe.Line(r.Subject),
						r.Expect, a.paintVerdict(r.Got.Verdict), safe.Line(r.Got.Rule))
				}
			}
			if failed > 0 {
				a.printf("%d of %s failed", failed, words.Count(len(results), "test"))
				return exitStatus(1)
			}
			a.printf("%s passed", words.Count(len(results), "test"))
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}
