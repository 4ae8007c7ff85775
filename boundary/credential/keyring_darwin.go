package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/zalando/go-keyring"
)

// names returns what the Keychain knows an item by.
func (k Keyring) names() (service, account string, err error) {
	if k["application"] == "agentgate" { // a login
		return "agentgate " + k["agent"], k["folder"], nil
	}
	if service, account = k["service"], cmp.Or(k["account"], k["username"]); service == "" || account == "" || len(k) != 2 {
		err = errors.New("the Keychain names an item by two attributes; write {service: NAME, username: ACCOUNT}")
	}
	return service, account, err
}

func (k Keyring) read(ctx context.Context, _ operator) (*value, error) {
	var secret string
	err := k.use(ctx, func(service, account string) (err error) {
		secret, err = keyring.Get(service, account)
		return err
	})
	if errors.Is(err, keyring.ErrNotFound) {
		return nil, errNoItem
	} else if err != nil {
		return nil, err
	}
	return textValue(secret)
}

var errNoItem = errors.New("there is no such item; add it with `security add-generic-password -s NAME -a ACCOUNT -w`")

// write puts the item in the default keychain. That takes no more than about 3,000 bytes.
func (k Keyring) write(ctx context.Context, _ operator, _ string, secret []byte) error {
	return k.use(ctx, func(service, account string) error {
		if err := keyring.Set(service, account, string(secret)); err != nil {
			return err
		}
		if back, err := keyring.Get(service, account); err != nil || back != string(secret) {
			return errors.New("it does not give back what it was given")
		}
		return nil
	})
}

func (k Keyring) remove(ctx context.Context, _ operator) error {
	if err := k.use(ctx, keyring.Delete); !errors.Is(err, keyring.ErrNotFound) {
		return err
	}
	return nil
}

// use leaves a call that outlasts ctx to end by itself, as the library cannot call one off.
func (k Keyring) use(ctx context.Context, call func(service, account string) error) error {
	service, account, err := k.names()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- call(service, account) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("the Keychain cannot be used, and may be locked: %w", err)
		}
		return nil
	}
}
