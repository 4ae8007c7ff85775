package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// tidyHelp keeps help from printing "[=true|false]" after every switch.
func tidyHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = bareSwitch{flag.Value}
			}
		})
		help(cmd, args)
	})
}

// A bareSwitch claims the one type of flag that pflag describes by name alone.
type bareSwitch struct{ pflag.Value }

func (bareSwitch) Type() string { return "boolfunc" }
