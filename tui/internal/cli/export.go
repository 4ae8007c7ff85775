package cli

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// An exportFormat is one form in which a journal leaves.
type exportFormat struct {
	name, about string
	// ending is that of a file's name that picks this format.
	ending string
	// binary keeps it off a terminal, and oneTask makes TASK a must.
	binary, oneTask bool
	// write gets a task of zero for all.
	write func(cmd *cobra.Command, w io.Writer, journal store.Reader, task store.TaskID) error
}

// exportFormats lists them. The first is for a file whose ending picks none.
func (a *app) exportFormats() []exportFormat {
	return []exportFormat{
		{name: "journal", about: "one signed file, for replay --journal and verify --journal", ending: ".journal", binary: true, write: a.exportJournal},
		{name: "jsonl", about: "every record, one JSON object a line", ending: ".jsonl", write: exportLines},
		{name: "asciicast", about: "one task's output, for asciinema to play", ending: ".cast", oneTask: true, write: exportCast},
		{name: "markdown", about: "a summary for a pull request", ending: ".md", write: exportSummary},
	}
}

func (a *app) exportCommand() *cobra.Command {
	var name, file string
	cmd := &cobra.Command{
		Use:               "export [TASK]",
		Short:             "Write the journal, or one task's part, for use elsewhere",
		Long:              "Write the journal, or one task's part of it, in one of these formats:\n",
		Example:           "  agentgate export t1 -o t1.journal\n  agentgate export t1 --format markdown\n  agentgate export t1 -o t1.cast",
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "format", "output"); err != nil {
				return err
			}
			if file == "-" {
				file = ""
			}
			format, err := a.exportFormat(name, file, args)
			if err != nil {
				return err
			}
			if _, err := a.recipients(cmd, format.name); err != nil {
				return err
			}
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			task, err := taskIn(cmd.Context(), journal, args)
			if err != nil {
				return err
			}
			write := func(w io.Writer) error { return format.write(cmd, w, journal, task) }
			if file == "" {
				return write(a.out)
			}
			return a.exportTo(cmd, file, format, write)
		},
	}
	var names []string
	for _, format := range a.exportFormats() {
		cmd.Long += "\n  " + format.name + strings.Repeat(" ", 12-len(format.name)) + format.about
		names = append(names, format.name)
	}
	cmd.Flags().StringVar(&name, "format", "", "write in this `FORMAT`; the default goes by the file's ending, and is jsonl for stdout")
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to `FILE`, whole or not at all, in place of stdout")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	addRecipientFlag(cmd)
	addJournalFlag(cmd)
	return cmd
}

func (a *app) exportFormat(name, file string, args []string) (exportFormat, error) {
	formats := a.exportFormats()
	if name == "" && file == "" {
		name = "jsonl"
	}
	i := slices.IndexFunc(formats, func(f exportFormat) bool { return f.name == name || name == "" && f.ending == filepath.Ext(file) })
	if i < 0 && name != "" {
		var names []string
		for _, format := range formats {
			names = append(names, format.name)
		}
		return exportFormat{}, runner.Invalid.Errorf("there is no format %q", name).WithHint("give one of: %s", strings.Join(names, ", "))
	}
	format := formats[max(i, 0)]
	switch {
	case format.oneTask && len(args) == 0:
		return format, runner.Invalid.Errorf("the format %s is of one task", format.name).WithHint("name one; `agentgate ls` lists them")
	case format.binary && file == "" && terminal(a.Out) != nil:
		return format, runner.Invalid.Errorf("the format %s is not for a terminal", format.name).WithHint("add -o FILE")
	}
	return format, nil
}

func (a *app) exportTo(cmd *cobra.Command, file string, format exportFormat, write func(io.Writer) error) error {
	path, err := a.abs(file)
	if err != nil {
		return err
	}
	source, err := a.abs(cmd.Flag("journal").Value.String())
	if err != nil {
		return err
	}
	identities, _ := cmd.Flags().GetStringArray("identity") // the flag exists
	precious := append(slices.Clone(identities), source, strings.TrimSuffix(source, ".db")+".key")
	for _, dir := range []string{string(a.home), source, filepath.Dir(source)} {
		precious = append(precious, filepath.Join(dir, store.FileName), filepath.Join(dir, "journal.key"))
	}
	for _, name := range precious {
		if other, err := a.abs(name); err == nil && sameFile(path, other) {
			return runner.Invalid.Errorf("%s is a journal or its key, and would be replaced", file).WithHint("give -o another name")
		}
	}
	err = writeWhole(path, write)
	if failure, ok := errors.AsType[writeFailure](err); ok {
		return runner.Failed.Errorf("cannot write %s: %v", file, failure.cause()).WithHint("nothing was replaced; give -o a file in a folder that you can write, on a disk with room")
	} else if err == nil {
		a.notef("wrote %s as %s", safe.Path(file), format.name)
	}
	return err
}
