package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the journal's hash chain and stored content",
		Long: `Check the journal's hash chain, its index and its stored content. Exits 4 if any
of them is damaged or altered. Keep the head that it prints somewhere else:
whoever can write the journal can also replace the whole chain.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			report, err := a.verify(cmd.Context(), journal)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(report)
			}
			a.printReport(report)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	addJournalFlag(cmd)
	return cmd
}

func (a *app) verify(ctx context.Context, journal store.Reader) (store.Report, error) {
	return slowly(a, "verifying the journal", func() (store.Report, error) { return journal.Verify(ctx) })
}

func (a *app) printReport(r store.Report) {
	if r.Records == 0 {
		a.printf("the journal is empty")
		return
	}
	a.printf("%s: %s and %s verified", a.ink.paint(green, "the chain is intact"), words.Count(r.Records, "record"), words.Count(r.Contents, "stored file"))
	a.printf("head %s", r.Head)
	if r.Unchecked > 0 {
		a.printf("%s not checked: the journal was copied without the files that lie beside it", words.Count(r.Unchecked, "stored file"))
	}
}
