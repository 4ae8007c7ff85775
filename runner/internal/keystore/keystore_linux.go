package keystore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentgate/boundary/secretservice"
)

func system(getenv func(string) string) *Keyring {
	k := &Keyring{address: getenv("DBUS_SESSION_BUS_ADDRESS"), toPut: 3 * time.Second, toGet: 5 * time.Second}
	if !strings.HasPrefix(k.address, "unix:") {
		k.absent = errors.New("this session has no keyring")
	}
	return k
}

func attributes(name string) secretservice.Attributes {
	return secretservice.Attributes{"application": "agentgate", "journal": name}
}

func (k *Keyring) get(name string) (string, error) {
	var secret []byte
	err := k.talk(k.toGet, func(s *secretservice.Session) (err error) {
		secret, err = s.GetAny(attributes(name))
		return err
	})
	return string(secret), err
}

// Put keeps a journal's secret in the default collection, which outlasts the session.
func (k *Keyring) Put(name, value string) error {
	return k.talk(k.toPut, func(s *secretservice.Session) error {
		return s.Put(attributes(name), "The key of an agentgate journal", []byte(value))
	})
}

func (k *Keyring) talk(patience time.Duration, say func(*secretservice.Session) error) error {
	if k.absent != nil {
		return k.absent
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s, err := secretservice.Open(ctx, k.address)
	if err == nil {
		defer s.Close()
		err = say(s)
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the keyring did not answer within %s", patience)
	}
	return err
}
