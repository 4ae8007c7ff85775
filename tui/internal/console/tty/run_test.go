package tty

import (
	"errors"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// A desk is a real terminal, and all that was written to it.
type desk struct {
	*Terminal
	t      *testing.T
	keys   *os.File
	mu     sync.Mutex
	output []byte
}

func newDesk(t *testing.T, env map[string]string) *desk {
	keys, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tty.Close(); keys.Close() })
	d := &desk{t: t, keys: keys}
	if d.Terminal, err = Open(tty, tty, func(name string) string { return env[name] }); err != nil {
		t.Fatal(err)
	}
	go func() {
		buf := make([]byte, 4096)
		for n, err := keys.Read(buf); err == nil; n, err = keys.Read(buf) {
			d.mu.Lock()
			d.output = append(d.output, buf[:n]...)
			d.mu.Unlock()
		}
	}()
	return d
}

// expect waits for text, and forgets the output up to its end.
func (d *desk) expect(text string) {
	d.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		d.mu.Lock()
		_, rest, found := strings.Cut(string(d.output), text)
		if found {
			d.output = []byte(rest)
		}
		d.mu.Unlock()
		if found {
			return
		}
	}
	d.t.Fatalf("%q never came", text)
}

func (d *desk) press(keys string) { _, _ = d.keys.WriteString(keys) }

func (d *desk) run() <-chan error {
	done := make(chan error, 1)
	go func() { done <- d.Run(d.t.Context(), new(toy)) }()
	d.expect("keys:")
	return done
}

// A toy shows its keys, and does what some of them ask.
type toy struct{ keys, taken string }

func (m *toy) Init() tea.Cmd { return nil }

func (m *toy) Take(input []byte) (int, tea.Cmd) {
	n := len(input) - len(strings.TrimLeft(string(input), "0123456789"))
	m.taken += string(input[:n])
	return n, nil
}

func (m *toy) Update(msg tea.Msg) tea.Cmd {
	k, ok := msg.(tea.KeyMsg)
	if !ok {
		return nil
	}
	m.keys += k.String()
	switch k.String() {
	case "q":
		return tea.Quit
	case "u":
		panic("in Update")
	case "c":
		return tea.Batch(func() tea.Msg { return nil }, func() tea.Msg { panic("in a command") })
	case "e":
		return Exec(exec.Command("sh", "-c", `echo asking; read line; echo "read $line"`), nil)
	}
	return nil
}

func (m *toy) Frame() Frame {
	if m.keys == "f" {
		panic("in Frame")
	}
	return Frame{Rows: []string{"keys:" + m.keys + " taken:" + m.taken + "."}}
}

func TestTheTerminalIsRestored(t *testing.T) {
	signal := func(s syscall.Signal) func(*desk) { return func(*desk) { _ = syscall.Kill(os.Getpid(), s) } }
	for name, end := range map[string]func(*desk){
		"quit":         func(d *desk) { d.press("q") },
		"in Update":    func(d *desk) { d.press("u") },
		"in Frame":     func(d *desk) { d.press("f") },
		"in a command": func(d *desk) { d.press("c") },
		"SIGTERM":      signal(syscall.SIGTERM),
		"SIGHUP":       signal(syscall.SIGHUP),
		"SIGINT":       signal(syscall.SIGINT),
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, nil)
			before, _ := term.GetState(int(d.in.Fd()))
			done := d.run()
			end(d)
			err := <-done
			if p, ok := errors.AsType[*Panic](err); strings.HasPrefix(name, "in ") != ok || ok && p.Cause != name || !ok && err != nil {
				t.Errorf("got %v", err)
			}
			d.expect(modesOff)
			if after, _ := term.GetState(int(d.in.Fd())); !reflect.DeepEqual(before, after) {
				t.Error("the terminal is still raw")
			}
		})
	}
}

func TestAProgramBorrowsTheTerminal(t *testing.T) {
	d := newDesk(t, nil)
	done := d.run()
	d.press("e")
	d.expect(modesOff + "asking")
	d.press("q\r")
	d.expect("read q")
	d.expect(modesOn)
	d.expect("keys:e ")
	d.press("q")
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestBytesAreTakenAndALateAnswerIsNoKey(t *testing.T) {
	d := newDesk(t, nil)
	done := d.run()
	d.press("\x1b]11;rgb:1e1e/dddd/3333\x1b\\\x1b[?62;4c12ab")
	d.expect("keys:ab taken:12.")
	d.press("q")
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestTheBackgroundIsReadFromTheAnswer(t *testing.T) {
	typed, a := cutAnswers([]byte("j\x1b]11;rgb:ffff/fefe/f0f0\ak\x1b[?1;2c"))
	if r, _, _, _ := a.background.RGBA(); string(typed) != "jk" || !a.complete || r != 0xffff {
		t.Errorf("got %q and %+v", typed, a)
	}
}

func TestASilentTerminalIsNotWaitedForEver(t *testing.T) {
	for colours, dark := range map[string]bool{"": true, "0;15": false} {
		if got := newDesk(t, map[string]string{"COLORFGBG": colours}).Dark(); got != dark {
			t.Errorf("COLORFGBG=%s: got dark=%v", colours, got)
		}
	}
}

func TestOnlyChangedRowsArePainted(t *testing.T) {
	shown := Frame{Rows: []string{"one", "two"}}
	if got := paint(shown, shown); got != "" {
		t.Errorf("got %q for the same frame", got)
	}
	if got := paint(shown, Frame{Rows: []string{"one", "three"}}); strings.Contains(got, "one") || !strings.Contains(got, "three") {
		t.Errorf("got %q", got)
	}
}
