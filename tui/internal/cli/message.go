package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
)

// messageCommands only explain, as [app.requestCommand] does.
func messageCommands() []*cobra.Command {
	outside := func(cmd *cobra.Command, _ []string) error {
		return runner.Invalid.Errorf("%s is for a task to use inside its sandbox, and this is outside", cmd.Name()).
			WithHint("messages pass between tasks; `agentgate replay TASK --plain` shows them")
	}
	send := &cobra.Command{
		Use:   "send TASK TEXT",
		Short: "Inside a sandbox: send a message to another task",
		Long: `A task runs this inside its sandbox. TASK is an id, a name or "parent", and a TEXT
of - is standard input. It is denied unless the policy's messages allow the pair.`,
		RunE: outside,
	}
	receive := &cobra.Command{Use: "receive", Short: "Inside a sandbox: wait for a message from another task", RunE: outside}
	receive.Flags().Duration("timeout", 0, "exit 124 if none comes within this `TIME`")
	receive.Flags().Bool("json", false, "print the sender and the text as JSON")
	return []*cobra.Command{send, receive}
}
