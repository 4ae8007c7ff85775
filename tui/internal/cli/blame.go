package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/audit"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A blamedLine is one line of a file, or all of a file that is not text.
type blamedLine struct {
	// Line counts from 1, and is 0 for a whole file.
	Line int        `json:"line"`
	Text store.Text `json:"text"`
	*audit.Author
	DecidedBy store.Actor `json:"decided_by,omitempty"`
	DecidedAt time.Time   `json:"decided_at,omitzero"`
}

func (a *app) blameCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "blame FILE[:LINE]",
		Short: "Name the task, proposal and decision behind a line",
		Long: `Name the task, the proposal and the decision behind each line of a file as it is
now, or behind one line or a range of them. It follows lines through later edits,
merges, renames and undos. A line that no approved change wrote has a dash.`,
		Example: "  agentgate blame api.go\n  agentgate blame api.go:40\n  agentgate blame api.go:40-60 --json",
		Args:    takes(1, 1, "file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			lines, single, err := a.blame(cmd.Context(), journal, args[0])
			if err != nil {
				return err
			}
			proposals, err := decisionsBehind(cmd.Context(), journal, lines)
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(orEmpty(lines))
			case single:
				return a.printBlamedLine(cmd.Context(), journal, lines[0], proposals)
			}
			a.printBlame(lines, proposals)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array of lines")
	addJournalFlag(cmd)
	return cmd
}

// blame returns the lines that arg names, and whether it asks about just one thing.
func (a *app) blame(ctx context.Context, journal store.Reader, arg string) (lines []blamedLine, single bool, err error) {
	file, first, last, err := a.blameTarget(arg)
	if err != nil {
		return nil, false, err
	}
	texts := diff.Lines(file.Text)
	if file.Text != nil && first > len(texts) {
		return nil, false, runner.Invalid.Errorf("there is no line %d: the file has %s", first, words.Count(len(texts), "line")).WithHint("leave the line out to see them all")
	}
	all := a.legible(records(ctx, journal, store.RecordQuery{NoOutput: true, NoExecs: true}))
	blame, err := audit.BlameFile(ctx, all, journal, file, func(path string) bool { return !missing(path) })
	if err != nil {
		return nil, false, err
	}
	if blame.Was != "" {
		a.notef("this is taken to be %s, which has gone and was much the same", safe.Path(blame.Was))
	}
	if blame.Missing {
		a.notef("this journal lacks some of the file's versions, so lines may show no author, or a later one")
	}
	if file.Text == nil {
		return []blamedLine{{Author: blame.Authors[0]}}, true, nil
	}
	for i := max(first, 1); i <= min(last, len(texts)); i++ {
		line := blamedLine{Line: i, Text: store.Text(strings.TrimSuffix(strings.TrimSuffix(string(texts[i-1]), "\n"), "\r"))}
		if i <= len(blame.Authors) { // a byte order mark alone is no line to it
			line.Author = blame.Authors[i-1]
		}
		lines = append(lines, line)
	}
	return lines, first == last, nil
}

// decisionsBehind fills in who approved each line, and returns the proposals.
func decisionsBehind(ctx context.Context, journal store.Reader, lines []blamedLine) (proposals []store.Proposal, err error) {
	for i, line := range lines {
		if line.Author == nil {
			continue
		}
		at, known := slices.BinarySearchFunc(proposals, line.Proposal, func(p store.Proposal, id store.ProposalID) int { return int(p.ID) - int(id) })
		if !known {
			p, err := journal.Proposal(ctx, line.Proposal)
			if err != nil {
				return nil, err
			}
			proposals = slices.Insert(proposals, at, p)
		}
		lines[i].DecidedBy, lines[i].DecidedAt = proposals[at].DecidedBy, proposals[at].DecidedAt
	}
	return proposals, nil
}

func (a *app) printBlame(lines []blamedLine, proposals []store.Proposal) {
	labels, width := make([]string, len(lines)), 1
	for i, line := range lines {
		if labels[i] = "-"; line.Author != nil {
			labels[i] = line.Task.String() + " " + line.Proposal.String()
		}
		width = max(width, len(labels[i]))
	}
	for i, line := range lines {
		number := fmt.Sprintf("%*d │", len(strconv.Itoa(lines[len(lines)-1].Line)), line.Line)
		a.printf("%s  %s %s", a.ink.paint(cyan, fmt.Sprintf("%-*s", width, labels[i])), a.ink.paint(faint, number), a.ink.quote(plain, string(line.Text)))
	}
	if len(proposals) == 0 {
		a.notef("no approved change in the journal wrote any of these lines")
		return
	}
	var rows [][]string
	for _, p := range proposals {
		rows = append(rows, []string{
			a.ink.paint(cyan, p.Task.String()+" "+p.ID.String()), "approved by " + words.Actor(p.DecidedBy), a.clock(p.DecidedAt), safe.Line(string(p.Title)),
		})
	}
	a.printf("")
	a.printTable("", rows)
}

func (a *app) printBlamedLine(ctx context.Context, journal store.Reader, line blamedLine, proposals []store.Proposal) error {
	what := "this file as it is now"
	if line.Line > 0 {
		what = "this line"
		a.printf("%s %s\n", a.ink.paint(faint, fmt.Sprintf("%d │", line.Line)), a.ink.quote(plain, string(line.Text)))
	}
	if line.Author == nil {
		a.printf("no approved change in the journal wrote %s", what)
		return nil
	}
	p := proposals[0]
	task, err := journal.Task(ctx, p.Task.String())
	if err != nil {
		return err
	}
	a.printFacts("", slices.Concat(
		labelled("Task", safe.Line(task.Label())+": "+safe.Command(task.Command)),
		labelled("Proposal", p.ID.String()+": "+safe.Line(string(p.Title))),
		labelled("File", safe.Path(string(line.Path))),
		a.decisionFacts(p),
		labelled("Record", strconv.FormatUint(line.Decision, 10)),
	))
	a.printf("")
	a.printTable("  ", [][]string{{"agentgate diff " + p.ID.String(), "the change as it was shown"}, {"agentgate replay " + p.Task.String(), "what led to it"}})
	return nil
}
