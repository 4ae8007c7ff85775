package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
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
	s.notice("p1", " waits", 1)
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

func TestANoticeGivesTheLastRowBack(t *testing.T) {
	const foot = "the task's \x1b[0m\x1b[31mfoot\x1b[0m"
	for name, c := range map[string]struct {
		then func(s *screen, now *time.Time)
		want string
	}{
		"a key that comes at once":  {func(s *screen, _ *time.Time) { s.typed() }, "agentgate: an alert"},
		"a key that comes later":    {func(s *screen, now *time.Time) { *now = now.Add(time.Minute); s.typed() }, "agentgate: p2 waits"},
		"the decision of the last":  {func(s *screen, now *time.Time) { *now = now.Add(time.Minute); s.typed(); s.decided(2) }, "agentgate: p1 waits"},
		"decisions beneath another": {func(s *screen, _ *time.Time) { s.decided(1); s.decided(2) }, "agentgate: an alert"},
		"the end of all":            {func(s *screen, now *time.Time) { *now = now.Add(time.Minute); s.decided(1); s.decided(2); s.typed() }, foot},
	} {
		t.Run(name, func(t *testing.T) {
			person, program := openTerminal(t)
			if err := pty.Setsize(program, &pty.Winsize{Cols: 40, Rows: 5}); err != nil {
				t.Fatal(err)
			}
			tr, now := newTrial(t), time.Unix(0, 0)
			tr.In, tr.Err, tr.Now = program, program, func() time.Time { return now }
			s := newApp(tr.System).openScreen(true)
			defer s.close()
			if _, err := io.WriteString(s.stderr, "\x1b[?1049h\x1b[5;1H"+foot+"\x1b[2;3H"); err != nil {
				t.Fatal(err)
			}
			s.notice("p1", " waits", 1)
			s.notice("p2", " waits", 2)
			s.notice("an alert", "", 0)
			c.then(s, &now)
			if _, err := io.WriteString(s.stderr, "#"); err != nil {
				t.Fatal(err)
			}

			got, err := bufio.NewReader(person).ReadBytes('#')
			if err != nil {
				t.Fatal(err)
			}
			seen := emulator.New(emulator.Config{Size: store.Size{Columns: 40, Rows: 5}})
			defer seen.Close()
			seen.Write(got)
			rows := seen.Picture(emulator.Window{Width: 40, Height: 5}).Rows
			if rows[1] != "  #" || rows[4] != c.want && strings.TrimSpace(ansi.Strip(rows[4])) != c.want {
				t.Errorf("the rows are %q, and the last should be %q", rows, c.want)
			}
		})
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
