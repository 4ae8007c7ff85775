// Package tty runs a Bubble Tea model on the operator's terminal, and gives the
// terminal back as it was.
package tty

import (
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"
)

type execMsg struct {
	cmd  *exec.Cmd
	done tea.ExecCallback
}

// Exec lends the terminal to a program, and takes the place of
// [tea.ExecProcess]. The streams that cmd leaves unset are the terminal's.
func Exec(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd {
	return func() tea.Msg { return execMsg{cmd, done} }
}
