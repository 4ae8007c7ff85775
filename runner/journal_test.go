package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner/internal/socket"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// heldJournal returns a home whose journal has one task and is still open.
func heldJournal(t *testing.T) (string, *store.Journal) {
	t.Helper()
	home := t.TempDir()
	j, err := store.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { j.Close() })
	if err := j.Append(1, store.BySupervisor, store.Created{Setup: store.Setup{Name: "fix"}}); err != nil {
		t.Fatal(err)
	}
	return home, j
}

func wantOneTask(t *testing.T, path string) {
	t.Helper()
	if tasks, err := ReadJournal(path).Tasks(t.Context()); err != nil || len(tasks) != 1 || tasks[0].Name != "fix" {
		t.Errorf("%s: got %v, %v", path, tasks, err)
	}
}

func TestReadJournalOpensTheFileForJustOneCall(t *testing.T) {
	home, j := heldJournal(t)
	large := strings.Repeat("x", 1<<20)
	d, _, err := j.Put(strings.NewReader(large))
	if err := errors.Join(err, j.Close()); err != nil {
		t.Fatal(err)
	}
	wantOneTask(t, home)
	wantOneTask(t, filepath.Join(home, store.FileName))

	content, err := ReadJournal(home).Content(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	writer, err := store.Open(home)
	if err != nil {
		t.Fatalf("a reader that stopped reading kept the writer out: %v", err)
	}
	defer writer.Close()
	if got, err := io.ReadAll(content); err != nil || string(got) != large {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func TestReadJournalAsksWhoeverHoldsIt(t *testing.T) {
	home, j := heldJournal(t)
	listener, err := socket.Listen(home)
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	defer func() { listener.Close(); <-served }()
	go func() {
		defer close(served)
		for raw, err := listener.Accept(); err == nil; raw, err = listener.Accept() {
			conn := wire.New(raw, wire.FromOperator)
			tasks, _ := j.Tasks(t.Context())
			_ = errors.Join(conn.Send(wire.None{}), conn.Send(tasks)) // the client reports a failure
			_, _ = io.Copy(io.Discard, raw)
			conn.Close()
		}
	}()

	link := filepath.Join(t.TempDir(), "link.db")
	if err := os.Symlink(filepath.Join(home, store.FileName), link); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{home, filepath.Join(home, store.FileName), link} {
		wantOneTask(t, path)
	}
}

func TestReadJournalWaitsForASupervisorThatIsLeaving(t *testing.T) {
	home, j := heldJournal(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadJournal(home).Tasks(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait: %v", err)
	}
	read := make(chan struct{})
	go func() {
		defer close(read)
		wantOneTask(t, home)
	}()
	j.Close()
	<-read
}

func TestReadJournalTellsNoJournalFromABadOne(t *testing.T) {
	home := t.TempDir()
	for _, path := range []string{home, filepath.Join(home, "absent")} {
		if _, err := ReadJournal(path).Tasks(t.Context()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if entries, _ := os.ReadDir(home); len(entries) > 0 {
		t.Errorf("reading made %v", entries)
	}
	if err := os.WriteFile(filepath.Join(home, store.FileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadJournal(home).Verify(t.Context()); err == nil || AsError(err).Code != Damaged {
		t.Errorf("an empty file: %v", err)
	}
}
