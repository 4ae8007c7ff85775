// Package review shows one proposal and takes the operator's decision on it.
package review

import (
	"context"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/theme"
)

// Config is what a review takes from its console.
type Config struct {
	Ctx    context.Context
	Reader store.Reader
	Client *runner.Client
	Theme  *theme.Theme
	Keys   *keys.Map
	Guard  *guard.Guard
	Env    []string
}

// Closed says that the operator left the review.
type Closed struct{}

// Decided says that the operator decided the proposal here.
type Decided struct{ Proposal store.Proposal }

// Replaced says that a new proposal has taken this one's place.
type Replaced struct{ ID store.ProposalID }

// A Model is the review of one proposal.
type Model struct{ width, height int }

func New(Config, store.Proposal, store.Task) *Model { return &Model{} }
func (m *Model) Init() tea.Cmd                      { return nil }
func (m *Model) Update(tea.Msg) tea.Cmd             { return nil }
func (m *Model) View() string                       { return strings.Join(theme.Box(nil, m.width, m.height), "\n") }
func (m *Model) SetSize(width, height int)          { m.width, m.height = width, height }
func (m *Model) SetProposal(store.Proposal) tea.Cmd { return nil }
func (m *Model) SetFocus(bool)                      {}
func (m *Model) Recheck() tea.Cmd                   { return nil }
func (m *Model) Keys() []key.Binding                { return nil }
func (m *Model) Typing() bool                       { return false }
