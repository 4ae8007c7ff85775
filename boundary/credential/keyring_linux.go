package credential

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgate/boundary/secretservice"
)

var errNoItem = errors.New("there is no such item; add it with `secret-tool store`")

func (k Keyring) read(ctx context.Context, o operator) (*value, error) {
	var secret []byte
	err := withKeyring(ctx, o, func(s *secretservice.Session) (err error) {
		secret, err = s.Get(k)
		return err
	})
	if err != nil {
		return nil, err
	}
	return textValue(string(secret))
}

// write puts the item in the default collection, which must be unlocked.
func (k Keyring) write(ctx context.Context, o operator, label string, secret []byte) error {
	return withKeyring(ctx, o, func(s *secretservice.Session) error { return s.Put(k, label, secret) })
}

func (k Keyring) remove(ctx context.Context, o operator) error {
	return withKeyring(ctx, o, func(s *secretservice.Session) error { return s.Delete(k) })
}

func withKeyring(ctx context.Context, o operator, use func(*secretservice.Session) error) error {
	address := o.getenv("DBUS_SESSION_BUS_ADDRESS")
	if !strings.HasPrefix(address, "unix:") {
		return errors.New("DBUS_SESSION_BUS_ADDRESS names no session bus; start the task from a desktop session")
	}
	s, err := secretservice.Open(ctx, address)
	if err != nil {
		return err
	}
	defer s.Close()
	switch err = use(s); {
	case errors.Is(err, secretservice.ErrNotFound):
		return errNoItem
	case errors.Is(err, secretservice.ErrLocked):
		return fmt.Errorf("%w; unlock it and try again", err)
	}
	return err
}
