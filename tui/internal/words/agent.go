package words

import (
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// Acted says which tool an agent calls, on what, and why.
func Acted(a store.Acted) string {
	text := safe.Line(string(a.Tool))
	if a.Subject != "" {
		text += " " + safe.Line(string(a.Subject))
	}
	if a.Reason != "" {
		text += " (" + line(a.Reason) + ")"
	}
	if a.Cut {
		text += "; limits.output in the policy was met"
	}
	return text
}
