package cli

import "github.com/spf13/cobra"

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "policy", Short: "Work with the policy that bounds a project's tasks"}
	cmd.AddCommand(a.policyCheckCommand(), a.policyExplainCommand(), a.policyTestCommand(), a.trustCommand(),
		a.simulateCommand(), a.suggestCommand(), a.policySchemaCommand(), a.policyDigestCommand())
	return cmd
}
