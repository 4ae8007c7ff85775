package keystore

import (
	"errors"
	"fmt"
	"time"

	"github.com/zalando/go-keyring"
)

// service names the items in the Keychain. Each has its journal as its account.
const service = "agentgate journal"

// system leaves time for macOS's own dialog, should the Keychain be locked.
func system(func(string) string) *Keyring {
	return &Keyring{toPut: 3 * time.Second, toGet: 30 * time.Second}
}

func (k *Keyring) get(name string) (string, error) {
	return k.ask(k.toGet, func() (string, error) { return keyring.Get(service, name) })
}

// Put keeps a journal's secret in the default keychain.
func (k *Keyring) Put(name, value string) error {
	back, err := k.ask(k.toPut, func() (string, error) {
		if err := keyring.Set(service, name, value); err != nil {
			return "", err
		}
		return keyring.Get(service, name)
	})
	if err == nil && back != value {
		return errors.New("the Keychain does not give back what it was given")
	}
	return err
}

// ask leaves a call that is slow to end by itself, as the library cannot call one off.
func (k *Keyring) ask(patience time.Duration, call func() (string, error)) (string, error) {
	if k.absent != nil {
		return "", k.absent
	}
	var secret string
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = call()
		done <- err
	}()
	select {
	case <-time.After(patience):
		return "", fmt.Errorf("the Keychain did not answer within %s", patience)
	case err := <-done:
		if errors.Is(err, keyring.ErrNotFound) {
			return "", errors.New("the Keychain does not have it")
		} else if err != nil {
			return "", fmt.Errorf("the Keychain cannot be used, and may be locked: %w", err)
		}
		return secret, nil
	}
}
