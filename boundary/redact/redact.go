// Package redact masks secrets in the output that goes back to a task.
//
// It knows the values of the operator's secret-looking variables, passwords in
// URLs and the tokens of well-known services. That guards against accidents,
// such as a command that prints its environment. It cannot stop a command that
// encodes a secret in order to leak it.
package redact

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"agentgate/boundary/internal/token"
)

// Mask stands in for a secret, whatever its length.
const Mask = "[redacted]"

// shortest is the least length of a value that is masked wherever it appears.
// A shorter one would match ordinary words, and the masks would give it away.
const shortest = 6

// A Masker knows some secrets. It is safe for concurrent use, and the zero value
// knows only their shapes.
type Masker struct {
	byFirst [256][][]byte
}

// FromEnv returns a masker that also knows the secrets in an environment of
// NAME=value entries.
func FromEnv(env []string) *Masker {
	m := new(Masker)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if looksSecret(name) {
			m.learn(strings.TrimSpace(value))
		}
		for i, text := 0, []byte(value); i < len(text); i++ {
			if n, _ := token.PasswordAt(text, i); n > 0 {
				m.learn(value[i : i+n])
				if plain, err := url.PathUnescape(value[i : i+n]); err == nil {
					m.learn(plain)
				}
			}
		}
	}
	return m
}

// learn adds a secret, as it is and as a URL or JSON would hold it.
func (m *Masker) learn(secret string) {
	if len(secret) < shortest {
		return
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret) // a string always has an encoding
	inJSON := quoted.String()[1 : quoted.Len()-len("\"\n")]
	for _, form := range slices.Compact([]string{secret, inJSON, url.QueryEscape(secret)}) {
		m.byFirst[form[0]] = append(m.byFirst[form[0]], []byte(form))
	}
}

func looksSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 || name == "PWD" {
		return false
	}
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "HELPER", "HOST", "USER", "USERNAME", "NAME", "TYPE", "METHOD", "MODE":
		return false // it says where a secret is, or whose
	}
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "CREDENTIAL", "CREDENTIALS", "CREDS", "SECRETS", "WEBHOOK":
			return true
		}
		return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "SECRETKEY", "SSHPASS"},
			func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

// String returns text with its secrets masked.
func (m *Masker) String(text string) string {
	w := writer{masker: m, text: []byte(text)}
	return string(w.scan(true))
}
