package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
)

func addJournalFlag(cmd *cobra.Command) {
	cmd.Flags().String("journal", "", "read the journal at `PATH`, an export, a database or its folder, in place of your own")
	cmd.Flags().StringArray("identity", nil, "open an encrypted export with the age identity in `FILE`")
}

// errNoJournal is for a home in which nothing has happened yet.
var errNoJournal = errors.New("there is no journal yet")

func (a *app) noJournal() error {
	return fmt.Errorf("%w in %w", errNoJournal, runner.NotFound.Errorf("%s", a.home).WithHint("the first `agentgate run` begins it"))
}

// journal returns the journal that cmd reads. Reading it starts nothing.
func (a *app) journal(cmd *cobra.Command) (store.Reader, error) {
	if err := refuseEmpty(cmd, "journal"); err != nil {
		return nil, err
	}
	flag := cmd.Flag("journal")
	if !flag.Changed {
		if absent(string(a.home)) {
			return nil, a.noJournal()
		}
		return runner.ReadJournal(string(a.home)), nil
	}
	path, err := a.abs(flag.Value.String())
	if err != nil {
		return nil, err
	}
	if absent(path) {
		return nil, runner.NotFound.Errorf("there is no journal at %s", path).WithHint("--journal takes an export, a %s, or the folder that holds one", store.FileName)
	}
	if !isPipe(path) && !store.IsExport(path) {
		return foreign{runner.ReadJournal(path)}, nil
	}
	export, err := a.openExport(cmd, path)
	if err != nil {
		return nil, err
	}
	return foreign{export}, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// absent reports whether path is neither a file nor a folder with a journal.
func absent(path string) bool {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(path, store.FileName))
	}
	return errors.Is(err, fs.ErrNotExist)
}

// taskIn finds the task that args name. With no arguments it is zero, for all.
func taskIn(ctx context.Context, journal store.Reader, args []string) (store.TaskID, error) {
	if len(args) == 0 {
		return 0, nil
	}
	task, err := findTask(ctx, journal, args[0])
	if errors.Is(err, store.ErrNoKey) && task.ID.UnmarshalText([]byte(args[0])) == nil {
		return task.ID, nil // its headers can be read, and then the key is missed
	}
	return task.ID, err
}

// records reads the matching records, a page at a time. An error comes last.
// Without the journal's key that is after all the headers.
func records(ctx context.Context, journal store.Reader, q store.RecordQuery) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		var noKey error
		for {
			page, err := journal.Records(ctx, q)
			if errors.Is(err, store.ErrNoKey) && noKey == nil {
				noKey, q.HeadersOnly = err, true
				continue
			} else if err == nil && len(page) == 0 {
				err = noKey
			}
			for _, record := range page {
				if !yield(record, nil) {
					return
				}
				q.After = record.Seq
			}
			if err != nil {
				yield(store.Record{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
		}
	}
}
