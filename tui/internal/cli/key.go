package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
)

func (a *app) keyCommand() *cobra.Command {
	var secret bool
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the journal's public key, or its secret key for a backup",
		Long: `Print the public key that checks the journal's signatures, for verify --key.

With --secret, print the key without which the journal cannot be read. Keep a copy
somewhere safe. To restore it, or to use the journal where there is no keyring,
put it in the file journal.key beside journal.db.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if absent(string(a.home)) {
				return a.noJournal()
			}
			public, err := runner.JournalKey(cmd.Context(), a.home)
			if err != nil {
				return err
			}
			text := public.String()
			if secret {
				if text, err = runner.SecretKey(a.home, public); err != nil {
					return err
				}
			}
			a.printf("%s", strings.TrimSpace(text))
			return nil
		},
	}
	cmd.Flags().BoolVar(&secret, "secret", false, "print the secret key")
	return cmd
}
