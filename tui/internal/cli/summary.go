package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/audit"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) summaryCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "summary [TASK]",
		Short: "Sum up approvals, denials and waiting by rule",
		Long: `Sum up by rule what was asked of you, what you answered and how long that took,
with the rules that cost the most waiting first. Rules that only allowed are
listed with --json.`,
		Example:           "  agentgate summary --since 7d",
		SuggestFor:        []string{"stats", "report"},
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			rules, err := a.byRule(cmd, args)
			if err != nil && (!errors.Is(err, errNoJournal) || len(args) > 0) {
				return err
			} else if asJSON {
				return a.printJSON(orEmpty(rules))
			}
			a.printRules(rules)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	addPeriodFlags(cmd)
	addJournalFlag(cmd)
	return cmd
}

func (a *app) byRule(cmd *cobra.Command, args []string) ([]audit.Rule, error) {
	period, err := a.period(cmd)
	if err != nil {
		return nil, err
	}
	journal, err := a.journal(cmd)
	if err != nil {
		return nil, err
	}
	task, err := taskIn(cmd.Context(), journal, args)
	if err != nil {
		return nil, err
	}
	return audit.ByRule(a.legible(records(cmd.Context(), journal, store.RecordQuery{Task: task, NoOutput: true, NoExecs: true})), period, a.Now())
}

func (a *app) printRules(rules []audit.Rule) {
	count := func(n int) string { return map[bool]string{true: strconv.Itoa(n), false: "-"}[n > 0] }
	rows := [][]string{a.headings("KIND", "ASKED", "APPROVED", "DENIED", "LAPSED", "PENDING", "WAITED", "MEDIAN", "REFUSED", "RULE")}
	for _, r := range rules {
		waited, median := "-", "-"
		if r.Asked > 0 {
			waited, median = span(r.Waited), span(r.Median)
		}
		if r.Asked+r.Refused > 0 {
			rows = append(rows, []string{
				safe.Line(string(r.Kind)), count(r.Asked), count(r.Approved), count(r.Denied), count(r.Lapsed), count(r.Pending),
				waited, median, count(r.Refused), safe.Line(string(r.Rule)),
			})
		}
	}
	if len(rows) == 1 {
		a.notef("no rule has asked or refused anything")
		return
	}
	a.printTable("", rows)
}

// span is words.Age with the next unit too, as 1h and 1h59m must differ in a sum.
func span(d time.Duration) string {
	for _, unit := range []time.Duration{time.Minute, time.Hour} {
		if d >= unit && d < min(60*unit, 48*time.Hour) && d%unit >= unit/60 {
			return words.Age(d) + words.Age(d%unit)
		}
	}
	return words.Age(d)
}

// legible passes records on, and at their end says how many could not be read.
func (a *app) legible(all audit.Records) audit.Records {
	return func(yield func(store.Record, error) bool) {
		withheld := map[string]int{}
		for record, err := range all {
			if e, ok := record.Event.(store.Withheld); ok {
				withheld[string(e.Why)]++
			}
			if !yield(record, err) {
				return
			}
		}
		for why, n := range withheld {
			a.notef("the answer may be incomplete: it lacks %s (%s)", words.Count(n, "record"), safe.Line(why))
		}
	}
}
