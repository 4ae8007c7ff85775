// Package screen is the contract between the console's root model and its
// screens. A screen knows no other: it asks the root for one by a message.
package screen

import (
	"context"
	"image"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/live"
	"agentgate/tui/internal/console/theme"
)

// A Screen fills the console between its header and its footer.
type Screen interface {
	// Update gets keys while the screen is in front, and all else always.
	Update(tea.Msg) tea.Cmd
	// View returns exactly the size of the last [Shown].
	View() []string
	// Keys are those that work now, the most useful first.
	Keys() []key.Binding
	// Typing reports whether the screen wants every key, even q.
	Typing() bool
}

// A Terminal is a screen that stands in for a task's terminal. It gets the
// header's row too, and the footer is its status row.
type Terminal interface {
	Screen
	// Take is offered input before it is read as keys, and returns how many
	// bytes from its start it took.
	Take(input []byte) (int, tea.Cmd)
	// Status returns the two ends of the status row.
	Status() (left, right string)
	// Cursor returns where the last View left the cursor, or nil for none.
	Cursor() *image.Point
}

// Shared is what every screen works with.
type Shared struct {
	// Ctx ends when the screen is closed.
	Ctx    context.Context
	Reader store.Reader
	// Client and Dial are nil in a console that only replays.
	Client *runner.Client
	Dial   live.Dial
	Board  *board.Board
	Theme  *theme.Theme
	Keys   *keys.Map
	Guard  *guard.Guard
	Env    []string
	Now    func() time.Time
	// Requests collects what [Shared.Go] asks of the root.
	Requests *[]tea.Msg
}

// Go asks the root for another screen. Unlike a command it takes effect before
// the next key, so keys that are typed ahead reach the screen they were meant for.
func (s Shared) Go(request tea.Msg) tea.Cmd {
	*s.Requests = append(*s.Requests, request)
	return nil
}

// Messages from the root to one screen.
type (
	// Shown says that the screen is in front at this size, be it newly or not.
	Shown struct{ Width, Height int }
	// Hidden says that it no longer is, and should stop what only feeds its view.
	Hidden struct{}
)

// Requests from a screen to the root.
type (
	// Close takes a screen away.
	Close struct{ Screen Screen }
	// Review opens a proposal.
	Review struct{ Proposal store.ProposalID }
	// Start opens the form that starts a task, in Dir if that is set.
	Start struct {
		Dir      store.Text
		Terminal Rect
	}
	// Tighten opens the form that narrows a task.
	Tighten struct{ Task store.TaskID }
	// Attach joins a task.
	Attach struct{ Task store.TaskID }
	// GoToTask selects a task in the list of tasks.
	GoToTask struct{ Task store.TaskID }
	// Replay opens a task's timeline, at a proposal's decision if one is named.
	Replay struct {
		Task     store.TaskID
		Proposal store.ProposalID
	}
)

// Send returns the command that brings msg.
func Send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

// Getenv returns the function that looks a name up in env.
func Getenv(env []string) func(string) string {
	return func(name string) string { return environ.Get(env, name) }
}
