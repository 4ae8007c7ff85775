package store

import (
	"context"
	"time"
)

// KindTool is a request to call a tool, or to accept tools that a server has
// added or changed.
const KindTool Kind = "tool"

// A Tool is a request that concerns a tool server. It holds a call or changes.
type Tool struct {
	Server string `json:"server"`
	// Either Command starts the server, or it is at URL.
	Command Words `json:"command,omitempty"`
	URL     Text  `json:"url,omitempty"`
	// OnHost is set if the server runs as the operator, in no sandbox.
	OnHost bool `json:"on_host,omitempty"`
	// Network and Credentials are what the server is given.
	Network     []Text `json:"network,omitempty"`
	Credentials []Text `json:"credentials,omitempty"`

	Call    *ToolCall    `json:"call,omitempty"`
	Changes []ToolChange `json:"changes,omitempty"`
}

// A ToolCall is a call that waits for a decision.
type ToolCall struct {
	// Name is as the task sees it, with the server's in front.
	Name Text `json:"name"`
	// Arguments is the JSON that the server will get, with secrets masked.
	Arguments Text `json:"arguments"`
	// Description is the server's own, and Definition the sum of all that is
	// pinned of the tool. If that changes first, the call is not made.
	Description Text   `json:"description,omitempty"`
	Definition  string `json:"definition"`
}

// A ToolChange is a definition that differs from the pinned one.
type ToolChange struct {
	Name Text `json:"name"`
	// Before and After are indented JSON, with secrets masked. Before is empty for a new tool.
	Before Text `json:"before,omitempty"`
	After  Text `json:"after"`
	// Definition is the sum of After before it was masked, and is what is pinned.
	Definition string `json:"definition"`
}

// Serving records a tool server before it is started or reached.
type Serving struct{ Tool }

// Pinned records the definitions that a project accepts from a tool server.
type Pinned struct {
	Project Text   `json:"project"`
	Server  string `json:"server"`
	// Tools names content: a JSON object of every definition's text and sum, by offered name.
	Tools Digest `json:"tools"`
	// Names are the tools that this record adds or changes.
	Names []Text `json:"names"`
}

// Called records a tool call before the server gets it.
type Called struct {
	// Call counts from 1 in each of a task's sandboxes.
	Call int  `json:"call"`
	Name Text `json:"name"`
	// Input names the arguments as content, with secrets masked.
	Input Digest `json:"input"`
	// Rule is the rule, grant or approval that let it.
	Rule Text `json:"rule"`
}

// Answered records the end of a call, before the task hears of it.
type Answered struct {
	Call int  `json:"call"`
	Name Text `json:"name"`
	// Output names the result as content, as the task gets it. Failed is set if
	// the tool itself reports an error there.
	Output Digest `json:"output,omitzero"`
	Failed bool   `json:"failed,omitempty"`
	// Cleared counts the control and hidden characters that were taken out.
	Cleared int `json:"cleared,omitempty"`
	// Error says why there is no result.
	Error Text          `json:"error,omitempty"`
	Took  time.Duration `json:"took_ns"`
}

func (Serving) eventType() Type  { return "server" }
func (Pinned) eventType() Type   { return "pin" }
func (Called) eventType() Type   { return "call" }
func (Answered) eventType() Type { return "answer" }

func pinKey(project Text, server string) string {
	return digestKey(pinRows, Sum([]byte(server+"\x00"+string(project))))
}

// Pinned returns [Pinned.Tools] of a project's server, or zero if nothing is pinned.
func (j *Journal) Pinned(ctx context.Context, project Text, server string) (d Digest, err error) {
	err = j.read(ctx, func(v *view) error {
		var seq uint64
		if found, err := v.read(pinKey(project, server), &seq); !found {
			return err
		}
		pinned, _, err := eventAt[Pinned](v.folded, seq)
		d = pinned.Tools
		return err
	})
	return d, err
}
