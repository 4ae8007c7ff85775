package wire

import "agentgate/runner/internal/conversation"

// OpReview is a client's call, [agentgate/runner.Client.Review].
const OpReview Op = "review"

// Calls from the supervisor to a guest, for an agent's state.
const (
	// OpSave takes a [Save] and answers with a [conversation.Listing]. If that is
	// [Save.Wanted], its archive follows as data.
	OpSave Op = "save"
	// OpRestore takes a [conversation.State] and then an archive as data.
	OpRestore Op = "restore"
)

// A Save asks for a state, unless it still has the stamp Since.
type Save struct {
	conversation.State
	Since string `json:"since"`
}

// Wanted reports whether a listing is new, holds a conversation and is within the limit.
func (s Save) Wanted(l conversation.Listing) bool {
	return l.Stamp != s.Since && l.Session != "" && l.Size <= s.Limit
}
