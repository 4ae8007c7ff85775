package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/audit"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A listing prints the records that its filter picks, and can go on from the last.
type listing struct {
	*app
	filter audit.Filter
	asJSON bool
	query  store.RecordQuery
	lines  *recordLines
	// read counts the records that were looked at, and shown those that were picked.
	read, shown int
}

func (a *app) logCommand() *cobra.Command {
	l := &listing{app: a}
	var follow bool
	cmd := &cobra.Command{
		Use:   "log [TASK]",
		Short: "List the journal's records, or one task's",
		Long: `List the journal's records, oldest first. Records of a task's input, output and
use of resources are listed only with --json, --grep or their --kind; replay shows them.`,
		Example: `  agentgate log --kind decision --since 7d
  agentgate log t1 --kind network --grep example.com
  agentgate log --follow --since 0s`,
		SuggestFor:        []string{"history", "audit"},
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := l.prepare(cmd); err != nil {
				return err
			}
			if follow {
				return l.follow(cmd, args)
			}
			return l.list(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&l.asJSON, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing records as they come")
	cmd.Flags().StringSliceVar(&l.filter.Kinds, "kind", nil, "only this `KIND` of request, such as network, or type of record, such as decision; may be repeated")
	cmd.Flags().StringVar(&l.filter.Text, "grep", "", "only records that hold this `TEXT`, in any case")
	_ = cmd.RegisterFlagCompletionFunc("kind", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) { // the flag exists
		return logKinds(), cobra.ShellCompDirectiveNoFileComp
	})
	addPeriodFlags(cmd)
	addJournalFlag(cmd)
	return cmd
}

func logKinds() (names []string) {
	for _, kind := range store.Kinds() {
		names = append(names, string(kind))
	}
	for _, t := range store.Types() {
		if !slices.Contains(names, string(t)) {
			names = append(names, string(t))
		}
	}
	return names
}

func (l *listing) prepare(cmd *cobra.Command) (err error) {
	if err := refuseEmpty(cmd, "grep"); err != nil {
		return err
	}
	if cmd.Flag("kind").Changed && len(l.filter.Kinds) == 0 {
		l.filter.Kinds = []string{""}
	}
	for _, kind := range l.filter.Kinds {
		if !slices.Contains(logKinds(), kind) {
			return runner.Invalid.Errorf("%q is no kind of request or type of record", kind).WithHint("give one of: %s", strings.Join(logKinds(), ", "))
		}
	}
	l.query.NoOutput = !l.wantsBulk("output")
	l.filter.Period, err = l.period(cmd)
	return err
}

// wantsBulk reports whether to list a type that would drown the rest.
func (l *listing) wantsBulk(t store.Type) bool {
	return slices.Contains(l.filter.Kinds, string(t)) || len(l.filter.Kinds) == 0 && (l.asJSON || l.filter.Text != "")
}

func (l *listing) list(cmd *cobra.Command, args []string) error {
	journal, err := l.open(cmd, args)
	if errors.Is(err, errNoJournal) && len(args) == 0 {
		l.notef("%v", errNoJournal)
		return nil
	} else if err != nil {
		return err
	}
	switch err := l.catchUp(cmd.Context(), journal); {
	case err != nil || l.asJSON:
		return err
	case l.read == 0:
		l.notef("the journal is empty")
	case l.shown == 0:
		l.notef("no record matches")
	}
	return nil
}

func (l *listing) open(cmd *cobra.Command, args []string) (store.Reader, error) {
	journal, err := l.journal(cmd)
	if err == nil {
		l.lines = newRecordLines(l.out, journal)
		l.query.Task, err = taskIn(cmd.Context(), journal, args)
	}
	return journal, err
}

func (l *listing) catchUp(ctx context.Context, journal store.Reader) error {
	for record, err := range records(ctx, journal, l.query) {
		if err == nil {
			err = l.show(ctx, record)
		}
		if err != nil {
			return err
		}
		l.query.After, l.read = record.Seq, l.read+1
	}
	return nil
}

func (l *listing) show(ctx context.Context, r store.Record) error {
	const mostLines = 10
	lines, picked := l.filter.Match(r)
	if picked = picked && (r.Type != "usage" || l.wantsBulk(r.Type)); picked {
		l.shown++
	}
	switch {
	case l.asJSON && picked:
		return l.lines.write(ctx, r)
	case l.asJSON:
		return l.lines.pass(ctx, r)
	case picked:
		l.printRecord(r)
		for _, line := range lines[:min(len(lines), mostLines)] {
			l.printf("%s%s%s", storyIndent, l.ink.paint(faint, "│ "), safe.Line(around(line, l.filter.Text)))
		}
		if more := len(lines) - mostLines; more > 0 {
			l.printf("%s(and %s)", storyIndent, words.Count(more, "more line"))
		}
	}
	return nil
}

// around returns the part of a long line that holds text, and marks the cuts.
func around(line, text string) string {
	const margin = 80
	lower, runes := strings.ToLower(line), []rune(line)
	at := len([]rune(lower[:max(strings.Index(lower, strings.ToLower(text)), 0)]))
	start, end := max(at-margin, 0), min(at+len(text)+margin, len(runes))
	if start == 0 && end == len(runes) {
		return line
	}
	line = string(runes[start:end])
	if start > 0 {
		line = "…" + line
	}
	if end < len(runes) {
		line += "…"
	}
	return line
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
