package wire

import "agentgate/store"

// OpHook is a call from an agent's hook. It takes a [Hook], and answers as
// [OpRequest] does, with what the hook is to print.
const OpHook Op = "hook"

const (
	// HookAddress takes by POST, with an event as the path, what `agentgate hook`
	// takes on its input. That saves starting a program.
	HookAddress = "127.0.0.1:61081"
	// UntoldFile holds what an agent's model has yet to be told.
	UntoldFile = "/dev/shm/agentgate-untold"
)

// A HookEvent is the word after `agentgate hook`.
type HookEvent string

// The events.
const (
	HookTool   HookEvent = "tool"   // the agent is about to call a tool
	HookResult HookEvent = "result" // a tool has answered; the supervisor hears only if the model was told something
	HookPrompt HookEvent = "prompt" // it has taken a prompt, and begins a turn
	HookTurn   HookEvent = "turn"   // it has ended a turn
)

// A Hook is what an agent says of itself. All of it is a claim.
type Hook struct {
	Event HookEvent `json:"event"`
	// Session names the agent's conversation.
	Session store.Text `json:"session,omitempty"`
	// Tool is the one that it calls, Subject the command, path or arguments of
	// that call, and Reason why it says that it makes it.
	Tool    store.Text `json:"tool,omitempty"`
	Subject store.Text `json:"subject,omitempty"`
	Reason  store.Text `json:"reason,omitempty"`
	// Call names that call, if the agent does.
	Call store.Text `json:"call,omitempty"`
	// Prompt is what begins its turn, or what it was told with a tool's result.
	Prompt store.Text `json:"prompt,omitempty"`
	// Message is what it said last in its turn.
	Message store.Text `json:"message,omitempty"`
}

// A File is written for a command, which may change it.
type File struct {
	Path    store.Text `json:"path"`
	Content store.Text `json:"content"`
}
