package store

import "time"

// KindCredential is a request to send a secret out of the sandbox.
const KindCredential Kind = "credential"

// A Disclosure is an HTTP request that is held because of the secrets in it. It
// has none of their values.
type Disclosure struct {
	Method  Text          `json:"method"`
	Host    Text          `json:"host"`
	URL     Text          `json:"url"`
	Secrets []FoundSecret `json:"secrets"`
	// More counts the secrets that are left off the list.
	More int `json:"more,omitempty"`
	// Begun is set if the start of a long request has been sent.
	Begun bool `json:"begun,omitempty"`
}

// A FoundSecret is what a secret looks like, and where it is.
type FoundSecret struct {
	What  Text `json:"what"`
	Where Text `json:"where"`
	// Around is the text about it, masked.
	Around Text `json:"around"`
}

// Credential records a step in the life of a credential, and never its value.
type Credential struct {
	// Step is use, fail, lease, revoke or drop. A use is the first by the task or
	// action, and is recorded before the source is read.
	Step   string `json:"step"`
	Name   string `json:"name"`
	Source Text   `json:"source"`
	// Proposal is set if the holder is an action.
	Proposal ProposalID `json:"proposal,omitempty"`
	// To is the host of a use. It is empty if the holder is given the value.
	To    Text  `json:"to,omitempty"`
	Lease Lease `json:"lease,omitzero"`
	Error Text  `json:"error,omitempty"`
}

// A Lease names a short-lived credential.
type Lease struct {
	ID Text `json:"id"`
	// Issuer is the server that can revoke it, if one can.
	Issuer Text `json:"issuer,omitempty"`
	// Expires is when it ends unless it is renewed.
	Expires time.Time `json:"expires"`
}

func (Credential) eventType() Type { return "credential" }
