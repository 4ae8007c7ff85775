package tui

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/creack/pty"

	"agentgate/runner"
)

const asProgram = "TUI_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// A query would show in the output, and then wait seconds for an answer. The
// environment is bare, since tmux or CI in it would suppress the query.
func TestStartAsksTheTerminalNothing(t *testing.T) {
	cmd := exec.Command(os.Args[0], "version")
	cmd.Env = []string{asProgram + "=1", "TERM=xterm-256color", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	got, _ := io.ReadAll(terminal) // ends with EIO
	if want := "agentgate version " + runner.Version() + "\r\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
