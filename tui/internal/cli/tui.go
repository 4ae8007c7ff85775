package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/console"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/settings"
)

func (a *app) tuiCommand() *cobra.Command {
	return &cobra.Command{
		Use:        "tui",
		Short:      "Open the console: every task's proposals, live",
		SuggestFor: []string{"console", "ui"},
		Args:       takes(0, 0, ""),
		RunE:       func(cmd *cobra.Command, _ []string) error { return a.openConsole(cmd.Context()) },
	}
}

func (a *app) openConsole(ctx context.Context) error {
	if why := a.noConsole(); why != "" {
		return runner.Invalid.Errorf("the console cannot open: %s", why).
			WithHint("`agentgate pending`, `show`, `diff`, `approve` and `deny` do the same as plain commands")
	}
	return console.Run(ctx, a.consoleOptions())
}

// noConsole says why the console cannot open here, or is empty if it can.
func (a *app) noConsole() string {
	const columns, rows = 40, 10
	switch size := a.screenSize(); {
	case !a.interactive():
		return "it needs a terminal"
	case !a.drawsOn(a.Out):
		return "this terminal is dumb"
	case size.Columns < columns || size.Rows < rows:
		return fmt.Sprintf("it needs %d×%d cells, and this terminal has %d×%d", columns, rows, size.Columns, size.Rows)
	}
	return ""
}

// consoleKeys returns the operator's key map. The console reports a fault in
// their settings when it opens.
func (a *app) consoleKeys() *keys.Map {
	chosen, err := settings.Load(a.home.SettingsDir(a.getenv))
	if err != nil {
		return keys.Default()
	}
	return chosen.Keys
}

// consoleOptions hands the terminal over, with our own output written first.
func (a *app) consoleOptions() console.Options {
	_ = a.out.Flush() // the error stays in out
	return console.Options{
		Client: a.client, Settings: a.home.SettingsDir(a.getenv), Env: a.Env,
		In: terminal(a.In), Out: terminal(a.Out),
	}
}
