// Package keystore keeps journals' keys in the system keyring: whatever offers
// the Secret Service on the operator's session bus, or a Mac's Keychain.
//
// It asks for no prompt, since a supervisor has nobody to answer one, and it
// gives up on a keyring that is slow.
package keystore

import (
	"errors"
	"sync"
	"time"
)

// A Keyring is the operator's. It is safe for concurrent use.
type Keyring struct {
	address string
	// absent says why there is none to ask.
	absent error
	// A new journal can do with a file, so it waits less than an old one.
	toPut, toGet time.Duration

	mu      sync.Mutex
	answers map[string]func() (string, error)
}

// Of returns the keyring that an environment names. It does not call it yet.
func Of(getenv func(string) string) *Keyring {
	k := system(getenv)
	k.answers = map[string]func() (string, error){}
	if getenv("AGENTGATE_KEYRING") == "off" {
		k.absent = errors.New("AGENTGATE_KEYRING turns the keyring off")
	}
	return k
}

// Get returns a journal's secret. It asks once, however often it is called.
func (k *Keyring) Get(name string) (string, error) {
	k.mu.Lock()
	answer := k.answers[name]
	if answer == nil {
		answer = sync.OnceValues(func() (string, error) { return k.get(name) })
		k.answers[name] = answer
	}
	k.mu.Unlock()
	return answer()
}
