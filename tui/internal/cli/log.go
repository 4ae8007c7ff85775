package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) logCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log [TASK]",
		Short: "List the journal's records, or one task's",
		Long: `List the journal's records, oldest first. Records of a task's input and output are
listed only with --json; replay shows them.`,
		SuggestFor:        []string{"history", "audit"},
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			journal, err := a.journal(cmd)
			if errors.Is(err, errNoJournal) && len(args) == 0 {
				a.notef("%v", errNoJournal)
				return nil
			} else if err != nil {
				return err
			}
			task, err := taskIn(cmd.Context(), journal, args)
			if err != nil {
				return err
			}
			encoder := json.NewEncoder(a.out)
			encoder.SetEscapeHTML(false)
			empty := true
			for record, err := range records(cmd.Context(), journal, store.RecordQuery{Task: task, NoOutput: !asJSON}) {
				if err != nil {
					return err
				}
				empty = false
				if !asJSON {
					a.printRecord(record)
					continue
				}
				record.Event = eventWithLists(record.Event)
				if err := encoder.Encode(record); err != nil {
					return err
				}
			}
			if empty && !asJSON {
				a.notef("the journal is empty")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	addJournalFlag(cmd)
	return cmd
}

func (a *app) printRecord(r store.Record) {
	weight := plain
	switch r.Event.(type) {
	case store.Created, store.Proposed, store.Decision, store.Undo:
		weight = bold
	}
	a.printf("%4d  %s  %-4s %-10s %s", r.Seq, a.ink.paint(faint, a.clock(r.Time)), orDash(r.Task.String()),
		safe.Line(string(r.Type)), a.ink.paint(weight, words.Record(r)))
}
