package cli

import (
	"github.com/spf13/cobra"

	"agentgate/policies"
)

func (a *app) policySchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a policy, for an editor",
		Args:  takes(0, 0, ""),
		RunE: func(*cobra.Command, []string) error {
			_, err := a.out.WriteString(policies.Schema)
			return err
		},
	}
}
