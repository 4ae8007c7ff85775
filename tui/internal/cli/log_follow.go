package cli

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"agentgate/store"
)

// follow lists records until it is interrupted. It watches the journal's file and
// not the supervisor, so it starts none, keeps none from leaving, and outlives each.
func (l *listing) follow(cmd *cobra.Command, args []string) error {
	// A file's time is coarse, and is set before the commit ends.
	const glance, settle = 100 * time.Millisecond, 2 * time.Second
	ctx, path := cmd.Context(), string(l.home)
	if flag := cmd.Flag("journal"); flag.Changed {
		var err error
		if path, err = l.abs(flag.Value.String()); err != nil {
			return err
		}
	}
	var journal store.Reader
	var seen, changedAt time.Time
	for ticks := time.Tick(glance); ; {
		modified := modifiedAt(path)
		changed := !modified.Equal(seen)
		if changed {
			seen, changedAt = modified, time.Now()
		}
		if journal == nil {
			opened, err := l.open(cmd, args)
			if err == nil {
				journal = opened
			} else if !errors.Is(err, errNoJournal) || len(args) > 0 {
				return err
			}
		}
		if journal != nil && (changed || time.Since(changedAt) < settle) {
			if err := errors.Join(l.catchUp(ctx, journal), l.out.Flush()); err != nil && ctx.Err() == nil {
				return err
			}
		}
		if until := l.filter.Until; !until.IsZero() && l.Now().After(until) {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// modifiedAt returns the time of a journal's file, or zero while there is none.
func modifiedAt(path string) time.Time {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		info, err = os.Stat(filepath.Join(path, store.FileName))
	}
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
