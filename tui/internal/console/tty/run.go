package tty

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// A Model is a Bubble Tea model that changes in place.
type Model interface {
	Init() tea.Cmd
	Update(tea.Msg) tea.Cmd
	Frame() Frame
	// Take is offered input before it is read as keys, and returns how many
	// bytes from its start are not to be.
	Take(input []byte) (int, tea.Cmd)
}

// Redraw is a command that paints every row again.
func Redraw() tea.Msg { return redraw{} }

type redraw struct{}

// A Panic is a fault that ended a model. The terminal was restored.
type Panic struct {
	Cause string
	Stack []byte
}

func (p *Panic) Error() string { return "panic: " + p.Cause }

// errEnded is the cause of an end that is no failure.
var errEnded = errors.New("ended")

// A host is the model that Bubble Tea runs.
type host struct {
	terminal *Terminal
	model    Model
	program  *tea.Program
	ctx      context.Context
	cancel   context.CancelCauseFunc
	lent     atomic.Bool

	shown Frame
	// clear is set when what the terminal shows is not known.
	clear bool
	// backlog holds the commands that came of messages passed outside Update.
	backlog []tea.Cmd
}

// Run shows model until it quits, ctx ends or a signal asks this process to end.
func (t *Terminal) Run(ctx context.Context, model Model) (err error) {
	h := &host{terminal: t, model: model}
	h.ctx, h.cancel = context.WithCancelCause(ctx)
	defer h.end(nil)
	h.program = tea.NewProgram(h, tea.WithInput(tap{t.in, h}), tea.WithOutput(t.out),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithFilter(h.filter))
	// Given the context itself, Bubble Tea would return without waiting for its reader.
	defer context.AfterFunc(h.ctx, h.program.Quit)()

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	go h.heed(signals)

	defer t.leave()
	if err := t.enter(); err != nil {
		return err
	}
	_, err = h.program.Run()
	if cause := context.Cause(h.ctx); errors.Is(cause, errEnded) {
		return nil
	} else if cause != nil {
		return cause
	}
	return err
}

func (h *host) end(cause error) {
	if cause == nil {
		cause = errEnded
	}
	h.cancel(cause)
}

// heed acts on signals until the run ends.
func (h *host) heed(signals <-chan os.Signal) {
	for {
		select {
		case <-h.ctx.Done():
			return
		case s := <-signals:
			switch {
			case h.lent.Load() && s != syscall.SIGTERM && s != syscall.SIGHUP: // it is the borrower's
			case s == syscall.SIGWINCH:
				go h.program.Send(redraw{}) // a later signal must not wait for a stuck loop
			default:
				h.end(nil)
			}
		}
	}
}

// contain ends the run on a panic. Left to Bubble Tea, the trace would be
// printed on the screen that is about to vanish.
func (h *host) contain() {
	if r := recover(); r != nil {
		h.end(&Panic{fmt.Sprint(r), debug.Stack()})
	}
}

// contained returns cmd with its panics contained, and those of its batch.
func (h *host) contained(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg {
		defer h.contain()
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for i := range batch {
				batch[i] = h.contained(batch[i])
			}
		}
		return msg
	}
}

// filter takes the messages that need no frame.
func (h *host) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	defer h.contain()
	switch msg := msg.(type) {
	case typed:
		taken, cmd := h.model.Take(msg.bytes)
		h.backlog = append(h.backlog, cmd)
		msg.taken <- taken
		if taken == 0 {
			return nil
		}
	case loan:
		return tea.Exec(lender{msg, h}, msg.done)()
	}
	return msg
}

func (h *host) resized() tea.WindowSizeMsg {
	h.clear = true
	width, height := h.terminal.size()
	return tea.WindowSizeMsg{Width: width, Height: height}
}

func (h *host) pass(msgs ...tea.Msg) {
	defer h.contain()
	for _, msg := range msgs {
		h.backlog = append(h.backlog, h.model.Update(msg))
	}
}

func (h *host) commands() tea.Cmd {
	cmd := tea.Batch(h.backlog...)
	h.backlog = nil
	return h.contained(cmd)
}

func (h *host) Init() tea.Cmd {
	defer h.contain()
	h.backlog = append(h.backlog, h.model.Init())
	h.pass(h.resized())
	h.pass(earlyKeys(h.terminal.early)...)
	return h.commands()
}

func (h *host) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg.(type) {
	case typed:
	case redraw:
		h.pass(h.resized())
	default:
		h.pass(msg)
	}
	return h, h.commands()
}

// View paints the frame itself, and gives Bubble Tea nothing.
func (h *host) View() string {
	defer h.contain()
	if h.ctx.Err() != nil {
		return ""
	}
	update := ""
	if h.clear {
		update, h.shown, h.clear = ansi.ResetStyle+ansi.EraseEntireScreen, Frame{}, false
	}
	next := h.model.Frame()
	if update += paint(h.shown, next); update != "" {
		if _, err := h.terminal.out.WriteString(update); err != nil {
			h.end(nil) // the terminal is gone
		}
	}
	h.shown = next
	return ""
}
