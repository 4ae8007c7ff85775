package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"agentgate/tui/internal/console/keys"
)

// openTerminal returns the person's end of a terminal, and the program's.
func openTerminal(t *testing.T) (person, program *os.File) {
	person, program, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { person.Close(); program.Close() })
	return person, program
}

func TestTypingAheadAnswersNothing(t *testing.T) {
	person, program := openTerminal(t)
	const ahead = "y\ny"
	if _, err := person.WriteString(ahead); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(person, make([]byte, len(ahead)+len("\r"))); err != nil { // the echo
		t.Fatal(err)
	}
	drainInput(program)
	if _, err := person.WriteString("no\n"); err != nil {
		t.Fatal(err)
	}
	if got, err := bufio.NewReader(program).ReadString('\n'); got != "no\n" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestScreenFiltersOnlyATerminalAndRestoresIt(t *testing.T) {
	person, program := openTerminal(t)
	tr := newTrial(t)
	tr.In, tr.Err, tr.Env = program, program, []string{"NO_COLOR=1"}
	before, _ := term.GetState(int(program.Fd()))

	const output = "\x1b[?25l\x1b[8m\x1b]52;c;aGk=\a"
	s := newApp(tr.System).openScreen(true)
	for _, w := range []io.Writer{s.stdout, s.stderr} {
		if _, err := io.WriteString(w, output); err != nil {
			t.Fatal(err)
		}
	}
	s.notice("p1", " waits")
	s.close()

	if after, _ := term.GetState(int(program.Fd())); *after != *before {
		t.Error("the terminal is still raw")
	}
	if tr.out.String() != output {
		t.Errorf("the pipe got %q", &tr.out)
	}
	program.Close()
	got, _ := io.ReadAll(person) // ends with EIO
	if want := "\x1b[?25l\x1b[8m" + `\x1b]52;c;aGk=\x07` + "\x1b[0m\r\nagentgate: p1 waits\r\n\x1b[?25h"; string(got) != want {
		t.Errorf("the terminal got %q, want %q", got, want)
	}
}

func TestKeysAfterTheConsolesOwnAreLeftForIt(t *testing.T) {
	person, program := openTerminal(t)
	tr := newTrial(t)
	tr.In = program
	a := newApp(tr.System)
	r := &relay{app: a, screen: a.openScreen(true), keys: keys.Default().Attached}
	defer r.screen.close()
	if _, err := person.WriteString("ls\x03\x1dd"); err != nil {
		t.Fatal(err)
	}
	typed := make(chan []byte, 8)
	if err := r.readKeys(t.Context(), program, typed); !errors.Is(err, errConsoleKey) {
		t.Fatalf("reading ended with %v", err)
	}
	close(typed)
	var sent []byte
	for data := range typed {
		sent = append(sent, data...)
	}
	left := make([]byte, 8)
	if n, err := program.Read(left); string(sent) != "ls\x03" || string(left[:n]) != "d" {
		t.Errorf("the task got %q, and %q is left (%v)", sent, left[:n], err)
	}
}
