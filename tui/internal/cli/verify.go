package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/words"
)

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the journal's hash chain, signatures and stored content",
		Long: `Check the journal's hash chain, its signatures, its stored content and its index.
It needs no secret. Exits 4, and names the first wrong record, if any is damaged
or altered.

Keep the head and the key that it prints somewhere else, and give them back later:
whoever has your account can put back an older copy, or another journal.`,
		Example: "  agentgate verify --journal audit.journal --key $KEY --head $HEAD",
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			head, key, err := a.expected(cmd)
			if err != nil {
				return err
			}
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			report, err := a.verify(cmd.Context(), journal, store.AuditQuery{Head: head})
			switch {
			case err != nil:
				return err
			case key != nil && *key != report.Key:
				return runner.Damaged.Errorf("the journal is signed with the key %s, and not with %s", report.Key, key).
					WithHint("it is another journal, or was rewritten")
			case asJSON:
				return a.printJSON(report)
			}
			a.printReport(report)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().String("head", "", "require a record with this `HASH`, which an earlier verify printed")
	cmd.Flags().String("key", "", "require this public `KEY`, or the one in this file")
	addJournalFlag(cmd)
	return cmd
}

// expected returns what --head and --key hold the journal to.
func (a *app) expected(cmd *cobra.Command) (head store.Digest, key *store.PublicKey, err error) {
	if err := refuseEmpty(cmd, "head", "key"); err != nil {
		return head, nil, err
	}
	if err := head.UnmarshalText([]byte(cmd.Flag("head").Value.String())); err != nil || head.IsZero() && cmd.Flag("head").Changed {
		return head, nil, runner.Invalid.Errorf("--head is not a record's hash of 64 hexadecimal digits").WithHint("give the head that `agentgate verify` printed")
	}
	given := cmd.Flag("key").Value.String()
	if key = new(store.PublicKey); given == "" {
		return head, nil, nil
	} else if key.UnmarshalText([]byte(given)) == nil {
		return head, key, nil
	}
	if text, err := a.readKeys(given); err != nil || key.UnmarshalText([]byte(text)) != nil {
		return head, nil, runner.Invalid.Errorf("--key is neither a public key of 64 hexadecimal digits nor a file that holds one").
			WithHint("give what `agentgate key` printed")
	}
	return head, key, nil
}

func (a *app) verify(ctx context.Context, journal store.Reader, q store.AuditQuery) (store.Report, error) {
	return slowly(a, "verifying the journal", func() (store.Report, error) { return journal.Audit(ctx, q) })
}

func (a *app) printReport(r store.Report) {
	chain := "the chain is intact"
	if r.Task != 0 {
		chain += " for " + r.Task.String()
	}
	if r.Records == 0 {
		a.printf("the journal is empty")
	} else {
		a.printf("%s: %s and %s verified", a.ink.paint(green, chain), words.Count(r.Records, "record"), words.Count(r.Contents, "stored file"))
		a.printf("head %s", r.Head)
	}
	a.printf("key  %s", r.Key)
	if r.Size > 0 {
		a.printf("size %s", words.Size(r.Size))
	}
	if !r.Exported.IsZero() {
		a.printf("exported %s", a.moment(r.Exported))
	}
	if r.Pruned > 0 {
		a.printf("%s pruned down to the header", words.Count(r.Pruned, "record"))
	}
	if r.Unchecked > 0 {
		a.printf("%s not checked: the journal was copied without the files that lie beside it", words.Count(r.Unchecked, "stored file"))
	}
	if r.Locked {
		a.printf("the secret key is not at hand, so the index was not compared with the records")
	}
}
