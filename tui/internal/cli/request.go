package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
)

// requestCommand only explains: inside a sandbox, the guest takes `request`
// before the command line sees it.
func (a *app) requestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "request [--reason TEXT] -- COMMAND...",
		Short: "Inside a sandbox: ask to run a command outside it",
		Long: `A task runs this inside its sandbox to ask for a command to run on your machine.
It waits for your decision, then passes on the command's output and exit code.`,
		DisableFlagsInUseLine: true,
		RunE: func(*cobra.Command, []string) error {
			return runner.Invalid.Errorf("request is for a task to use inside its sandbox, and this is outside").
				WithHint("to see it work: agentgate run -- agentgate request -- uname -a")
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().String("reason", "", "`TEXT` that tells the operator why")
	return cmd
}
