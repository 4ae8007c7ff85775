package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
	"agentgate/runner"
	"agentgate/store"
)

func addRecipientFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray("recipient", nil, "encrypt the format journal to this age `RECIPIENT`, or to those in this file")
}

// recipients returns nil if the export is not to be encrypted.
func (a *app) recipients(cmd *cobra.Command, format string) (*store.Recipients, error) {
	given, _ := cmd.Flags().GetStringArray("recipient") // the flag exists
	if !cmd.Flag("recipient").Changed {
		return nil, nil
	} else if format != "journal" {
		return nil, runner.Invalid.Errorf("the format %s cannot be encrypted", format).WithHint("use --format journal, or pipe it through age")
	} else if len(given) == 0 {
		return nil, runner.Invalid.Errorf("--recipient is empty").WithHint("give it a value, or leave it out")
	}
	var all store.Recipients
	for _, text := range given {
		if inFile, err := a.readKeys(text); err == nil {
			text = inFile
		}
		// The value is not repeated: it may be a secret that was given by mistake.
		if err := all.Add(text); err != nil {
			return nil, runner.Invalid.Errorf("cannot use a --recipient: %v", err).WithHint("give the public key that age-keygen printed, or a file of them")
		}
	}
	return &all, nil
}

func (a *app) exportJournal(cmd *cobra.Command, w io.Writer, journal store.Reader, task store.TaskID) error {
	to, err := a.recipients(cmd, "journal")
	if err != nil {
		return err
	}
	source := journal.(store.Source) // as all that app.journal returns is
	if bounded, ok := source.(foreign); ok {
		source = bounded.Source // an export streams its content
	}
	if to == nil {
		return store.Export(cmd.Context(), w, source, task)
	}
	encrypted, err := to.Encrypt(w)
	if err != nil {
		return err
	}
	if err := store.Export(cmd.Context(), encrypted, source, task); err != nil {
		return err
	}
	return encrypted.Close()
}

// openExport returns a journal that lasts as long as the process. Its files have no names.
func (a *app) openExport(cmd *cobra.Command, path string) (*store.Journal, error) {
	var identities store.Identities
	given, _ := cmd.Flags().GetStringArray("identity") // the flag exists
	for _, name := range given {
		text, err := a.readKeys(name)
		if err == nil {
			err = identities.Add(text)
		}
		if strings.HasPrefix(name, "AGE-SECRET-KEY-") {
			return nil, runner.Invalid.Errorf("--identity takes a file, and not the secret itself").WithHint("put it in a file that only you can read")
		} else if err != nil {
			return nil, runner.Invalid.Errorf("cannot use the identity %s: %v", name, err).WithHint("give the file that age-keygen wrote")
		}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe with no writer must not hang
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(cmd.Context(), func() { file.Close() })()
	journal, err := slowly(a, "reading the export", func() (*store.Journal, error) { return store.OpenExport(cmd.Context(), file, identities) })
	if errors.Is(err, store.ErrNoIdentity) {
		return nil, runner.Failed.Errorf("%v", err).WithHint("give --identity the file with the secret key of one of its recipients")
	}
	return journal, err
}

// readKeys returns the text of a small file of keys, which may be a pipe.
func (a *app) readKeys(name string) (string, error) {
	const limit = 1 << 20
	path, err := a.abs(name)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	data, err := hostfile.ReadAll(file, limit)
	if err != nil {
		return "", cmp.Or(errors.Unwrap(err), err)
	}
	text, err := textfile.Decode(data)
	return strings.TrimSpace(string(text)), err
}
