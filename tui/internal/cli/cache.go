package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) cacheCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "List the folders that are kept between tasks, or remove them",
		Args:  knownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			caches, err := a.client.Caches(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(orEmpty(caches))
			case len(caches) == 0:
				a.notef("nothing is kept; `caches` and `setup` in agentgate.yaml keep folders between tasks")
			default:
				a.printCaches(caches)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.AddCommand(a.removeCachesCommand())
	return cmd
}

func (a *app) printCaches(caches []runner.Cache) {
	const listed = 3
	rows := [][]string{a.headings("PROJECT", "KIND", "SIZE", "USED", "FOLDERS")}
	for _, c := range caches {
		folders := strings.Join(escapeEach(c.Folders[:min(len(c.Folders), listed)]), ", ")
		if len(c.Folders) > listed {
			folders += " and " + words.Count(len(c.Folders)-listed, "other")
		}
		project := "all"
		if c.Project != "" {
			project = safe.Path(a.fromHome(string(c.Project)))
		}
		rows = append(rows, []string{project, safe.Line(c.Kind), words.Size(c.Size), a.clock(c.Used), cmp.Or(folders, "none")})
	}
	a.printTable("", rows)
}

func (a *app) removeCachesCommand() *cobra.Command {
	var dir string
	var all bool
	cmd := &cobra.Command{
		Use:   "rm",
		Short: "Remove the project's caches",
		Long: `Remove the project's caches, so that its next task starts without them and runs
setup again. Tasks that have begun keep what they have.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := refuseEmpty(cmd, "directory"); err != nil {
				return err
			}
			if all {
				dir = ""
			} else if dir, err = a.folder(dir); err != nil {
				return err
			}
			removed, err := a.client.RemoveCaches(cmd.Context(), dir)
			if err != nil {
				return err
			}
			var size int64
			for _, c := range removed {
				size += c.Size
			}
			a.printf("removed %s, of %s", words.Count(len(removed), "cache"), words.Size(size))
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "directory", "C", ".", "remove those of the project that holds `DIR`")
	cmd.Flags().BoolVar(&all, "all", false, "remove those of every project, and the agents that were installed")
	cmd.MarkFlagsMutuallyExclusive("directory", "all")
	_ = cmd.MarkFlagDirname("directory") // fails only for an unknown flag
	return cmd
}
