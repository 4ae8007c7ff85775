// Package redact keeps secrets out of what reaches a task and what is stored.
//
// A [Masker] is for text that is only read: the output of a command, the result
// of a tool, a record. It knows the values that it is taught, those of the
// operator's secret-looking variables, passwords in URLs, the tokens of
// well-known services and, if asked, personal data. It also finds secrets in
// what a task sends.
//
// [Exact] is for bytes that must stay usable, such as a download. It masks only
// the values that it is given, and keeps the length.
//
// Both guard against accidents, such as a command that prints its environment or
// a server that echoes a header. Neither stops one that encodes a secret in a
// way of its own in order to leak it.
package redact

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agentgate/boundary/internal/token"
)

// Mask stands in for a secret, whatever its length.
const Mask = "[redacted]"

// A Masker knows some secrets. It is safe for concurrent use, and the zero value
// knows only their shapes.
type Masker struct {
	personal []Personal

	learning sync.Mutex
	table    atomic.Pointer[table]
}

// FromEnv returns a masker that also knows the secrets in an environment of
// NAME=value entries, and those kinds of personal data.
func FromEnv(env []string, personal ...Personal) *Masker {
	m := &Masker{personal: personal}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if looksSecret(name) {
			m.guess("the value of "+name, strings.TrimSpace(value))
		}
		for i, text := 0, []byte(value); i < len(text); i++ {
			if n, _ := token.PasswordAt(text, i); n > 0 {
				m.guess("the password in "+name, value[i:i+n])
				if plain, err := url.PathUnescape(value[i : i+n]); err == nil {
					m.guess("the password in "+name, plain)
				}
			}
		}
	}
	return m
}

// guess learns a value that only its variable's name calls secret. One that
// reads like a word is masked, and is no reason to hold up a request.
func (m *Masker) guess(what, value string) {
	if wordLike(value) {
		what = ""
	}
	m.Learn(what, value)
}

func wordLike(value string) bool { return len(value) < 8 || !token.Random([]byte(value), 7) }

// Learn adds a secret, also for the writers that are open. What names it in a
// [Finding], and is empty for one that is only to be masked. So is a short one
// that reads like a word, such as postgres, which honest requests hold too.
func (m *Masker) Learn(what, secret string) {
	const phrase = 16
	if len(secret) < phrase && wordLike(secret) {
		what = ""
	}
	m.learning.Lock()
	defer m.learning.Unlock()
	m.table.Store(m.known().with(what, forms(secret)))
}

func (m *Masker) known() *table {
	if t := m.table.Load(); t != nil {
		return t
	}
	return shapesOnly()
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
