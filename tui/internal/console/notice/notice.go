// Package notice lets any screen speak on the console's message row.
//
// The root model escapes what it shows there, so text may quote a task.
package notice

import (
	"errors"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
)

// A Tone says what kind of news a message is.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Done
	Warning
	Failure
)

// A Message stays until the next key.
type Message struct {
	Tone Tone
	Text string
	// Hint is the next step.
	Hint string
}

// Say shows text.
func Say(tone Tone, text string) tea.Cmd {
	return func() tea.Msg { return Message{Tone: tone, Text: text} }
}

// Fail shows an error, with its hint.
func Fail(err error) tea.Cmd {
	return func() tea.Msg { return Of(err) }
}

// Of returns the message for an error.
func Of(err error) Message {
	m := Message{Tone: Failure, Text: err.Error()}
	if e, ok := errors.AsType[*runner.Error](err); ok {
		m.Hint = string(e.Hint)
	}
	return m
}

// Work asks the root model to run a command, and to show progress while it is slow.
type Work struct {
	// Label is a phrase such as "applying p3".
	Label string
	Run   tea.Cmd
}

// While runs cmd, with progress if it is slow. Its message arrives as usual.
func While(label string, cmd tea.Cmd) tea.Cmd {
	return func() tea.Msg { return Work{label, cmd} }
}
