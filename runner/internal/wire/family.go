package wire

import (
	"time"

	"agentgate/store"
)

// Calls from a program in a sandbox about other tasks. Each takes an [Ask], and
// answers as [OpRequest] does.
const (
	OpStartChild Op = "start-child"
	OpWaitChild  Op = "wait-child"
	OpStopChild  Op = "stop-child"
	OpSend       Op = "send"
	OpReceive    Op = "receive"
)

// ExitTimeout is the exit code of a wait that ran out of time.
const ExitTimeout = 124

// Family is the part of an [Ask] that is about another task.
type Family struct {
	// Task is the child to wait for or stop, or a message's receiver.
	Task store.Text `json:"task,omitempty"`
	Text store.Text `json:"text,omitempty"`
	// Agent, Role, Phase and Detach are a new child's.
	Agent  string `json:"agent,omitempty"`
	Role   string `json:"role,omitempty"`
	Phase  string `json:"phase,omitempty"`
	Detach bool   `json:"detach,omitempty"`
	// Timeout is nil for a wait that has no end.
	Timeout *time.Duration `json:"timeout_ns,omitempty"`
	// JSON asks for a message together with its sender.
	JSON bool `json:"json,omitempty"`
}
