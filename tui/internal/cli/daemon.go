package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Look at or stop the supervisor",
		Long:  "The supervisor owns the sandboxes and the journal. It starts when a command needs it,\nand leaves when it has long been idle.",
	}
	cmd.AddCommand(a.daemonStatusCommand(), a.daemonStopCommand())
	return cmd
}

func (a *app) daemonStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Describe the supervisor; exit 1 if it is not running",
		Args:  takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.client.Status(cmd.Context())
			switch {
			case errors.Is(err, runner.ErrNotRunning):
				return runner.AsError(err).WithHint("it starts when a command needs it, such as `agentgate ls`")
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(status)
			}
			a.printf("the supervisor is running\n")
			a.printFacts("", append([]words.Fact{
				{Label: "Process", Text: strconv.Itoa(status.PID)},
				{Label: "Version", Text: safe.Line(status.Version)},
				{Label: "Since", Text: a.moment(status.Since)},
				{Label: "Home", Text: safe.Path(string(a.home))},
				{Label: "Journal", Text: words.Size(status.JournalSize)},
				{Label: "Work", Text: words.Count(status.Live, "live task") + ", " + words.Count(status.Pending, "pending proposal")},
			}, a.forwardingFacts(status.Forwarding)...))
			if status.Version != runner.Version() {
				a.notef("this program is version %s; it replaces the supervisor when it next finds that idle", runner.Version())
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *app) daemonStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the live tasks and the supervisor; staged work is kept",
		Args:  takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := slowly(a, "stopping the supervisor", func() (struct{}, error) { return struct{}{}, a.client.Shutdown(cmd.Context()) })
			switch {
			case errors.Is(err, runner.ErrNotRunning):
				a.printf("the supervisor was not running")
			case err != nil:
				return err
			default:
				a.printf("the supervisor has stopped")
			}
			return nil
		},
	}
}

// noteMismatch says so if a supervisor of another build served the command.
func (a *app) noteMismatch() {
	if a.client == nil {
		return
	}
	if e := a.client.Mismatch(); e != nil {
		a.notef("%s; %s", safe.Line(string(e.Message)), safe.Line(string(e.Hint)))
	}
}
