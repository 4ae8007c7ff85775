package cli

import (
	"io"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/audit"
)

func exportLines(cmd *cobra.Command, w io.Writer, journal store.Reader, task store.TaskID) error {
	lines := newRecordLines(w, journal)
	for record, err := range records(cmd.Context(), journal, store.RecordQuery{Task: task}) {
		if err == nil {
			err = lines.write(cmd.Context(), record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func exportCast(cmd *cobra.Command, w io.Writer, journal store.Reader, id store.TaskID) error {
	task, err := journal.Task(cmd.Context(), id.String())
	if err != nil {
		return err
	}
	return audit.WriteCast(w, task, records(cmd.Context(), journal, store.RecordQuery{Task: id, NoExecs: true}))
}

func exportSummary(cmd *cobra.Command, w io.Writer, journal store.Reader, id store.TaskID) (err error) {
	ctx, tasks := cmd.Context(), make([]store.Task, 1)
	if id == 0 {
		tasks, err = journal.Tasks(ctx)
	} else {
		tasks[0], err = journal.Task(ctx, id.String())
	}
	if err != nil {
		return err
	}
	for i, task := range tasks {
		proposals, err := journal.Proposals(ctx, store.ProposalQuery{Task: task.ID})
		if err == nil && i > 0 {
			_, err = io.WriteString(w, "\n")
		}
		if err == nil {
			err = audit.WriteSummary(w, task, proposals, records(ctx, journal, store.RecordQuery{Task: task.ID}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
