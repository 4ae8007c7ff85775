package cli

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) lsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:        "ls",
		Short:      "List tasks",
		SuggestFor: []string{"ps", "list", "tasks", "status"},
		Args:       takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			tasks, err := slowly(a, "reading the tasks", func() ([]store.Task, error) { return a.client.Tasks(cmd.Context()) })
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(orEmpty(tasks))
			case len(tasks) == 0:
				a.notef("no tasks; start one with `agentgate run -- COMMAND`, or try `agentgate demo`")
			default:
				a.printTasks(tasks)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (a *app) printTasks(tasks []store.Task) {
	rows := [][]string{a.headings("ID", "NAME", "STATE", "EXIT", "AGE", "PENDING", "TOKENS", "PROJECT", "COMMAND")}
	listed := make([]*store.Task, len(tasks))
	for i := range tasks {
		listed[i] = &tasks[i]
	}
	for _, branch := range words.Tree(listed) {
		t := *branch.Task
		code := ""
		if t.ExitCode != nil {
			code = strconv.Itoa(*t.ExitCode)
		}
		state := a.ink.paint(stateStyle(t.State), stateOf(t))
		if len(t.Alerts) > 0 {
			state += ", " + a.ink.paint(red, words.Count(len(t.Alerts), "alert"))
		}
		rows = append(rows, []string{
			branch.Lead + t.ID.String(), orDash(safe.Line(t.Name)), state, orDash(code),
			words.Age(a.Now().Sub(t.Created)), orDash(shorten(joinIDs(t.Pending), 20)), orDash(words.Spending(t.Tokens)),
			safe.Path(a.fromHome(string(t.Project))), shorten(safe.Command(t.Command), 40),
		})
	}
	if !slices.ContainsFunc(tasks, func(t store.Task) bool { return t.Tokens != store.Spending{} }) {
		column := slices.Index(rows[0], a.headings("TOKENS")[0])
		for i, row := range rows {
			rows[i] = slices.Delete(row, column, column+1)
		}
	}
	a.printTable("", rows)
}

func stateOf(t store.Task) string {
	if t.Paused && t.State.Live() {
		return string(t.State) + " (paused)"
	}
	return safe.Line(string(t.State))
}

func stateStyle(state store.TaskState) style {
	switch state {
	case store.Running:
		return green
	case store.Waiting:
		return yellow
	case store.Failed, store.Interrupted:
		return red
	}
	return plain
}

// fromHome shortens a path in the operator's home folder.
func (a *app) fromHome(path string) string {
	if home := a.getenv("HOME"); filepath.IsAbs(home) {
		if rest, ok := strings.CutPrefix(path, filepath.Clean(home)+"/"); ok {
			return "~/" + rest
		}
	}
	return path
}

func orDash(cell string) string {
	if cell == "" {
		return "-"
	}
	return cell
}
