package credential

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"
)

var errNoItem = errors.New("there is no such item; add it with `secret-tool store`")

func (k Keyring) read(ctx context.Context, o operator) (*value, error) {
	s, err := openSecrets(ctx, o)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	item, err := s.find(ctx, k)
	if err != nil {
		return nil, err
	}
	var secret secretValue
	if err := s.Object(secretsName, item).CallWithContext(ctx, secretsAPI+"Item.GetSecret", 0, s.session).Store(&secret); err != nil {
		return nil, err
	}
	return textValue(string(secret.Value))
}

// write puts the item in the default collection, which must be unlocked.
func (k Keyring) write(ctx context.Context, o operator, label string, secret []byte) error {
	s, err := openSecrets(ctx, o)
	if err != nil {
		return err
	}
	defer s.Close()
	properties := map[string]dbus.Variant{secretsAPI + "Item.Label": dbus.MakeVariant(label), secretsAPI + "Item.Attributes": dbus.MakeVariant(map[string]string(k))}
	var item, prompt dbus.ObjectPath
	err = s.Object(secretsName, secretsPath+"/aliases/default").
		CallWithContext(ctx, secretsAPI+"Collection.CreateItem", 0, properties, secretValue{s.session, nil, secret, "text/plain"}, true).Store(&item, &prompt)
	if err == nil && prompt != noObject {
		return errLocked
	}
	return err
}

func (k Keyring) remove(ctx context.Context, o operator) error {
	s, err := openSecrets(ctx, o)
	if err != nil {
		return err
	}
	defer s.Close()
	item, err := s.find(ctx, k)
	if errors.Is(err, errNoItem) {
		return nil
	} else if err != nil {
		return err
	}
	var prompt dbus.ObjectPath
	if err = s.Object(secretsName, item).CallWithContext(ctx, secretsAPI+"Item.Delete", 0).Store(&prompt); err == nil && prompt != noObject {
		return errLocked
	}
	return err
}

const (
	secretsName, secretsPath, secretsAPI = "org.freedesktop.secrets", "/org/freedesktop/secrets", "org.freedesktop.Secret."
	noObject                             = "/"
)

var errLocked = errors.New("the keyring is locked; unlock it and try again")

// A secretService is a session with the keyring.
type secretService struct {
	*dbus.Conn
	session dbus.ObjectPath
}

type secretValue struct {
	Session           dbus.ObjectPath
	Parameters, Value []byte
	ContentType       string
}

func openSecrets(ctx context.Context, o operator) (s secretService, err error) {
	address := o.getenv("DBUS_SESSION_BUS_ADDRESS")
	if !strings.HasPrefix(address, "unix:") {
		return s, errors.New("DBUS_SESSION_BUS_ADDRESS names no session bus; start the task from a desktop session")
	}
	if s.Conn, err = dbus.Connect(address, dbus.WithContext(ctx)); err != nil {
		return s, fmt.Errorf("cannot reach the session bus: %w", err)
	}
	var output dbus.Variant
	if err := s.Object(secretsName, secretsPath).CallWithContext(ctx, secretsAPI+"Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(&output, &s.session); err != nil {
		s.Close()
		return s, fmt.Errorf("no keyring answers: %w", err)
	}
	return s, nil
}

func (s secretService) find(ctx context.Context, k Keyring) (dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	switch err := s.Object(secretsName, secretsPath).CallWithContext(ctx, secretsAPI+"Service.SearchItems", 0, map[string]string(k)).Store(&unlocked, &locked); {
	case err != nil:
		return "", fmt.Errorf("no keyring answers: %w", err)
	case len(unlocked)+len(locked) == 0:
		return "", errNoItem
	case len(unlocked)+len(locked) > 1:
		return "", fmt.Errorf("%d items match; name more attributes", len(unlocked)+len(locked))
	case len(locked) > 0:
		return "", errLocked
	}
	return unlocked[0], nil
}
