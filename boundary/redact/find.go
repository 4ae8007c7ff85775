package redact

import (
	"bytes"

	"agentgate/boundary/internal/token"
)

// A Finding is a secret in a text.
type Finding struct {
	// What is a noun phrase, such as "a GitHub token".
	What string
	// Start and End are its place in the text.
	Start, End int
}

// Find returns the secrets in a text, in order. It is more sparing than masking:
// it leaves out personal data, and tokens that are plainly examples.
func (m *Masker) Find(text []byte) (found []Finding) {
	known := m.known()
	// An example is read only once, but a known secret may lie within it.
	for i, example := 0, 0; i < len(text); {
		i = known.skip(text, i)
		what, length := "", 0
		if i >= example {
			if what, length = token.LiveAt(text, i); what == "" {
				example, length = i+length, 0
			}
		}
		for _, secret := range known.byFirst[text[i]] {
			if secret.what != "" && bytes.HasPrefix(text[i:], secret.form) {
				what, length = secret.what, max(length, len(secret.form))
			}
		}
		if what != "" {
			found = append(found, Finding{what, i, i + length})
		}
		i += max(length, 1)
	}
	return found
}
