package store

// Acted is a tool call that an agent's hook told of, before the call was made.
// It is the agent's own word, and no decision rests on it.
type Acted struct {
	Tool Text `json:"tool"`
	// Subject is the call's command or path, or else its arguments as JSON.
	Subject Text `json:"subject,omitempty"`
	Reason  Text `json:"reason,omitempty"`
	// Cut is set on the last one when the limit on recorded output is met.
	Cut bool `json:"cut,omitempty"`
}

func (Acted) eventType() Type { return "act" }
