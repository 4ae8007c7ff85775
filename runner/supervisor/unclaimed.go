package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentgate/store"
)

// keepUnclaimed saves what a task wrote whom the journal does not know, because
// that was begun anew or put back from a copy. It may be the only copy of the work.
func (s *supervisor) keepUnclaimed(stage string) error {
	upper := s.layers(stage, nil).Upper()
	if entries, err := os.ReadDir(upper); err == nil && len(entries) == 0 {
		return nil
	}
	to := filepath.Join(string(s.home), "unclaimed", time.Now().UTC().Format("20060102T150405Z-")+stage)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	text := fmt.Sprintf("this journal has no record of an earlier %s; the files that it wrote are moved to %s", stage, to)
	if err := s.journal.Append(0, store.BySupervisor, store.Notice{Text: store.Text(text)}); err != nil {
		return err
	}
	return os.Rename(upper, to)
}
