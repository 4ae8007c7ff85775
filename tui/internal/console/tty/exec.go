package tty

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Returned is sent once the terminal is the model's again after a loan.
type Returned struct{}

// A loan gives the terminal to run, as it was found.
type loan struct {
	run  func(context.Context, *Terminal) error
	done tea.ExecCallback
}

// Exec lends the terminal to a program, and takes the place of
// [tea.ExecProcess]. The streams that cmd leaves unset are the terminal's.
func Exec(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd {
	run := func(ctx context.Context, t *Terminal) error {
		if cmd.Stdin == nil {
			cmd.Stdin = t.in
		}
		if cmd.Stdout == nil {
			cmd.Stdout = t.out
		}
		if cmd.Stderr == nil {
			cmd.Stderr = t.out
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
		return cmd.Wait()
	}
	return func() tea.Msg { return loan{run, done} }
}

// Suspend stops this process as Ctrl-Z would.
func Suspend() tea.Msg {
	return loan{run: func(context.Context, *Terminal) error {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
		if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
			return err
		}
		select {
		case <-continued:
		case <-time.After(time.Second): // without job control the signal is dropped
		}
		return nil
	}}
}

// A lender is a loan as a [tea.ExecCommand], around which Bubble Tea stops
// reading keys.
type lender struct {
	loan
	host *host
}

func (lender) SetStdin(io.Reader)  {}
func (lender) SetStdout(io.Writer) {}
func (lender) SetStderr(io.Writer) {}

func (l lender) Run() error {
	h := l.host
	h.lent.Store(true)
	defer h.lent.Store(false)
	h.terminal.leave()
	err := l.run(h.ctx, h.terminal)
	if err := h.terminal.enter(); err != nil {
		h.end(err)
	}
	h.pass(h.resized(), Returned{})
	return err
}
