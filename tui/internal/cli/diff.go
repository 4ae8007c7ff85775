package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) diffCommand() *cobra.Command {
	var numbered, news bool
	cmd := &cobra.Command{
		Use:   "diff ID",
		Short: "Print a change",
		Long: `Print a change. On a terminal it is escaped and coloured, with risky files first
and hunks numbered for approve --hunk. Into a pipe or a file it is a patch that
git apply takes, with exact bytes and binary files included.`,
		Args:              takes(1, 1, "proposal"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Pending, store.KindChange), proposalsIn(store.Approved, store.KindChange)),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.change(cmd.Context(), args[0])
			if err == nil && news {
				p, err = a.sinceReview(cmd.Context(), p)
			}
			if err != nil {
				return err
			}
			if !numbered && terminal(a.Out) == nil {
				return diff.Patch(cmd.Context(), a.out, a.client, p.Change)
			}
			a.printf("%s  %s", a.ink.paint(bold, p.ID.String()), words.Totals(p.Change))
			a.printFiles("  ", p.Request)
			return a.printDiff(cmd.Context(), "", a.client, p.Request, nil)
		},
	}
	cmd.Flags().BoolVar(&numbered, "numbered", false, "print the escaped, numbered form into a pipe too, as for a pager")
	cmd.Flags().BoolVar(&news, "since-review", false, "print only what changed since you last decided a change of the same task")
	return cmd
}

// printDiff writes a change's lines for a person. If unreadable is not nil, it
// is told of a file whose content cannot be read, and may let the rest go on.
func (a *app) printDiff(ctx context.Context, indent string, from store.ContentReader, r store.Request, unreadable func(error) error) error {
	risks := map[store.Text][]store.Risk{}
	for _, risk := range r.Risks {
		risks[risk.Path] = append(risks[risk.Path], risk)
	}
	files, _ := riskyFirst(r)
	for _, f := range files {
		heading := safe.Line(string(f.Status)) + " " + safe.Path(string(f.Path))
		if note := words.File(f); note != "" {
			heading += " (" + note + ")"
		}
		a.printf("\n%s%s", indent, a.ink.paint(bold, heading))
		for _, risk := range risks[f.Path] {
			a.printf("%s%s", indent, a.ink.paint(red, "! "+safe.Line(string(risk.Message))))
		}
		err := a.printFileDiff(ctx, indent, from, f)
		if err != nil && unreadable != nil {
			err = unreadable(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printFileDiff(ctx context.Context, indent string, from store.ContentReader, f store.File) error {
	if len(f.Hunks) == 0 {
		return nil
	}
	before, err := store.ReadContent(ctx, from, f.Before.Content)
	if err != nil {
		return err
	}
	after, err := store.ReadContent(ctx, from, f.After.Content)
	if err != nil {
		return err
	}
	return a.printHunks(indent, before, after, f.Hunks)
}

// printHunks writes hunks as a unified diff has them, each with its number.
func (a *app) printHunks(indent string, before, after []byte, hunks []store.Hunk) error {
	old, fresh := diff.Lines(before), diff.Lines(after)
	if !hunksFit(hunks, len(old), len(fresh)) {
		return &store.DamageError{Cause: "a change's hunks do not fit its content"}
	}
	if crlf, lf := []byte("\r\n"), []byte("\n"); bytes.Equal(bytes.ReplaceAll(before, crlf, lf), bytes.ReplaceAll(after, crlf, lf)) {
		a.printf("%s%s", indent, a.ink.paint(yellow, "only the line ends change"))
	}
	printLines := func(s style, sign string, lines [][]byte) {
		for _, line := range lines {
			text, ended := strings.CutSuffix(string(line), "\n")
			a.printf("%s%s", indent, a.ink.quote(s, sign+text))
			if !ended {
				a.printf("%s%s", indent, a.ink.paint(faint, `\ No newline at end of file`))
			}
		}
	}
	for i, hunk := range hunks {
		first, last := hunk[0], hunk[len(hunk)-1]
		at, end := max(first.Old-diff.Context, 0), min(last.OldEnd+diff.Context, len(old))
		header := fmt.Sprintf("@@ -%s +%s @@ hunk %d of %d",
			lineRange(at, end), lineRange(first.New-(first.Old-at), last.NewEnd+end-last.OldEnd), i+1, len(hunks))
		a.printf("%s%s", indent, a.ink.paint(cyan, header))
		for _, edit := range hunk {
			printLines(plain, " ", old[at:edit.Old])
			printLines(red, "-", old[edit.Old:edit.OldEnd])
			printLines(green, "+", fresh[edit.New:edit.NewEnd])
			at = edit.OldEnd
		}
		printLines(plain, " ", old[at:end])
	}
	return nil
}

// hunksFit guards against a journal from elsewhere, which may hold anything.
func hunksFit(hunks []store.Hunk, oldLines, newLines int) bool {
	at := 0
	for _, hunk := range hunks {
		for _, e := range hunk {
			if e.Old < at || e.OldEnd < e.Old || e.OldEnd > oldLines || e.New < 0 || e.NewEnd < e.New || e.NewEnd > newLines {
				return false
			}
			at = e.OldEnd
		}
		if len(hunk) == 0 {
			return false
		}
	}
	return true
}

func lineRange(start, end int) string {
	if start == end {
		return fmt.Sprintf("%d,0", start)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
