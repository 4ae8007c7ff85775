package cli

import (
	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
)

func (a *app) policyDigestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "digest FOLDER",
		Short: "Print the digest that pins a skill's folder",
		Args:  takes(1, 1, "folder"),
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := a.abs(args[0])
			if err != nil {
				return err
			}
			digest, err := policy.DigestSkill(folder)
			if err != nil {
				return policyError(err)
			}
			a.printf("%s", digest)
			return nil
		},
	}
}
