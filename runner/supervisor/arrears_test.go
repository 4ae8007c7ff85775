package supervisor

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/store"
)

func TestWhatAFullDiskRefusedIsWrittenOnceItHasRoom(t *testing.T) {
	s := &supervisor{home: runner.Home(t.TempDir()), activity: newActivity(time.Hour), mend: make(chan struct{}, 1)}
	defer s.activity.wait()
	full := true
	var written []store.TaskID
	for _, task := range []store.TaskID{2, 1} {
		err := s.writeOrOwe(task, func() error {
			if full {
				return fmt.Errorf("cannot write the journal: %w", syscall.ENOSPC)
			}
			written = append(written, task)
			return nil
		})
		if !hostfile.NoRoom(err) || len(s.mend) == 0 {
			t.Fatalf("got %v, and woke the mender: %t", err, len(s.mend) > 0)
		}
	}
	refusals := 0
	if err := s.writeOrOwe(3, func() error { refusals++; return store.ErrRefused }); err == nil {
		t.Error("a refusal was not passed on")
	}
	if err := s.payArrears(); !hostfile.NoRoom(err) {
		t.Errorf("with the disk still full: got %v", err)
	}
	full = false
	for range 2 {
		if err := s.payArrears(); err != nil || !slices.Equal(written, []store.TaskID{2, 1}) || refusals != 1 {
			t.Errorf("got %v, having written %v and been refused %d times", err, written, refusals)
		}
	}
}
