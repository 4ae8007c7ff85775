package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  takes(0, 0, ""),
		// It needs no home, and so works where none can be found.
		PersistentPreRun: func(*cobra.Command, []string) {},
		Run:              func(*cobra.Command, []string) { a.printf("agentgate version %s", runner.Version()) },
	}
}
