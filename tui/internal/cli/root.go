package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "agentgate",
		Short: "Supervise coding agents",
		Long: `agentgate runs a command in a locked container, on a snapshot of your project.
Nothing reaches your files or your machine until you approve it, and every
decision goes to a journal that can be verified and replayed.

On a terminal, agentgate with no command opens the console.`,
		Example: `  agentgate demo                      see it work on a scratch project
  agentgate run -- gofmt -w .         run a task, then review its change
  agentgate approve p1 --only src     take a part of a change`,
		Version:       runner.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          knownCommand,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			a.understood = true
			return a.findHome()
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.interactive() {
				return cmd.Help()
			}
			return a.openConsole(cmd.Context())
		},
	}
	root.SetIn(a.In)
	root.SetOut(a.out)
	root.SetErr(a.Err)
	tidyHelp(root)

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Tasks:", a.runCommand(), a.lsCommand(), a.waitCommand(), a.attachCommand(), a.stopCommand(),
		a.pauseCommand(), a.resumeCommand(), a.rmCommand(), a.refreshCommand(), a.proposeCommand(), a.forwardCommand(), a.cacheCommand())
	section("Decisions:", a.tuiCommand(), a.pendingCommand(), a.showCommand(), a.diffCommand(), a.checkCommand(),
		a.approveCommand(), a.denyCommand(), a.undoCommand())
	section("Agents:", a.loginCommand(), a.logoutCommand(), a.bringCommand())
	section("Journal:", a.logCommand(), a.blameCommand(), a.summaryCommand(), a.replayCommand(), a.verifyCommand(), a.exportCommand(),
		a.pruneCommand(), a.keyCommand())
	section("Policy:", a.initCommand(), a.policyCommand(), a.grantsCommand(), a.tightenCommand())
	root.AddCommand(a.demoCommand(), a.doctorCommand(), a.daemonCommand(), a.versionCommand(), a.requestCommand(), a.mcpCommand())
	root.AddCommand(messageCommands()...)

	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() && !cmd.Runnable() {
			cmd.Args, cmd.RunE = knownCommand, needsCommand
		}
	}
	return root
}

// knownCommand refuses the word that cobra found no command for.
func knownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	err := runner.Invalid.Errorf("%s has no command %q", cmd.CommandPath(), args[0])
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return err.WithHint("did you mean %s? `%s --help` lists the commands", strings.Join(near, " or "), cmd.CommandPath())
	}
	return err.WithHint("`%s --help` lists the commands", cmd.CommandPath())
}

func needsCommand(cmd *cobra.Command, _ []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return runner.Invalid.Errorf("%s needs a command", cmd.Name()).WithHint("add one of: %s", strings.Join(names, ", "))
}
