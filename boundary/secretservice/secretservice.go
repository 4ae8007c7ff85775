// Package secretservice talks to the keyring of a Linux desktop, which is
// whatever offers the Secret Service on a session bus.
//
// It never opens a prompt, since a supervisor has nobody to answer one. What
// would take a prompt fails with [ErrLocked].
package secretservice

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"
)

// The errors that a caller can act on.
var (
	ErrLocked   = errors.New("the keyring is locked")
	ErrNotFound = errors.New("the keyring does not have it")
)

const (
	service, root, api = "org.freedesktop.secrets", "/org/freedesktop/secrets", "org.freedesktop.Secret."
	noObject           = "/"
)

// Attributes pick the item that has them all.
type Attributes = map[string]string

// A Session is a connection to the keyring.
type Session struct {
	bus  *dbus.Conn
	path dbus.ObjectPath
}

type secret struct {
	Session           dbus.ObjectPath
	Parameters, Value []byte
	ContentType       string
}

// Open connects to the bus at an address. The session and its calls end with ctx, or with Close.
func Open(ctx context.Context, address string) (*Session, error) {
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("the keyring cannot be reached: %w", err)
	}
	s := &Session{bus: bus}
	var output dbus.Variant
	if err := s.call(root, "Service.OpenSession", "plain", dbus.MakeVariant("")).Store(&output, &s.path); err != nil {
		s.Close()
		return nil, fmt.Errorf("no keyring answers: %w", err)
	}
	return s, nil
}

// Close hangs up.
func (s *Session) Close() { s.bus.Close() }

// Get returns the secret of the one item that matches.
func (s *Session) Get(a Attributes) ([]byte, error) { return s.get(a, true) }

// GetAny is Get for attributes that only copies of one secret share.
func (s *Session) GetAny(a Attributes) ([]byte, error) { return s.get(a, false) }

func (s *Session) get(a Attributes, alone bool) ([]byte, error) {
	item, err := s.find(a, alone)
	if err != nil {
		return nil, err
	}
	return s.read(item)
}

// Put keeps a secret in the default collection, in place of one with the same
// attributes. It fails unless that collection outlasts the desktop session, and gives the secret back.
func (s *Session) Put(a Attributes, label string, value []byte) error {
	var collection, item, prompt dbus.ObjectPath
	if err := s.call(root, "Service.ReadAlias", "default").Store(&collection); err != nil {
		return err
	} else if collection == noObject || strings.HasSuffix(string(collection), "/session") {
		return errors.New("the keyring has no collection that lasts")
	}
	properties := map[string]dbus.Variant{api + "Item.Label": dbus.MakeVariant(label), api + "Item.Attributes": dbus.MakeVariant(a)}
	if err := s.call(collection, "Collection.CreateItem", properties, secret{s.path, []byte{}, value, "text/plain"}, true).Store(&item, &prompt); err != nil {
		return err
	} else if item == noObject {
		return ErrLocked
	}
	if back, err := s.read(item); err != nil || string(back) != string(value) {
		return errors.New("the keyring does not give back what it was given")
	}
	return nil
}

// Delete removes an item, if there is one.
func (s *Session) Delete(a Attributes) error {
	item, err := s.find(a, true)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var prompt dbus.ObjectPath
	if err = s.call(item, "Item.Delete").Store(&prompt); err == nil && prompt != noObject {
		return ErrLocked
	}
	return err
}

func (s *Session) find(a Attributes, alone bool) (dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	switch err := s.call(root, "Service.SearchItems", a).Store(&unlocked, &locked); {
	case err != nil:
		return "", fmt.Errorf("the keyring cannot be searched: %w", err)
	case len(unlocked)+len(locked) == 0:
		return "", ErrNotFound
	case alone && len(unlocked)+len(locked) > 1:
		return "", fmt.Errorf("%d items match; name more attributes", len(unlocked)+len(locked))
	case len(unlocked) == 0:
		return "", ErrLocked
	}
	return unlocked[0], nil
}

func (s *Session) read(item dbus.ObjectPath) ([]byte, error) {
	var found secret
	err := s.call(item, "Item.GetSecret", s.path).Store(&found)
	return found.Value, err
}

func (s *Session) call(object dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return s.bus.Object(service, object).CallWithContext(s.bus.Context(), api+method, 0, args...)
}
