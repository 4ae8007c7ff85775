// Package keystore keeps journals' keys in the system keyring, which is whatever
// offers the Secret Service on the operator's session bus.
//
// It never opens a prompt, since a supervisor has nobody to answer one, and it
// gives up on a keyring that is slow.
package keystore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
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
	k := &Keyring{
		address: getenv("DBUS_SESSION_BUS_ADDRESS"), toPut: time.Second / 2, toGet: 5 * time.Second,
		answers: map[string]func() (string, error){},
	}
	if getenv("AGENTGATE_KEYRING") == "off" {
		k.absent = errors.New("AGENTGATE_KEYRING turns the keyring off")
	} else if !strings.HasPrefix(k.address, "unix:") {
		k.absent = errors.New("this session has no keyring")
	}
	return k
}

const (
	service = "org.freedesktop.secrets"
	root    = "/org/freedesktop/secrets"
	api     = "org.freedesktop.Secret."
)

type secret struct {
	Session           dbus.ObjectPath
	Parameters, Value []byte
	ContentType       string
}

func attributes(name string) map[string]string {
	return map[string]string{"application": "agentgate", "journal": name}
}

var errLocked = errors.New("the keyring is locked")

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

func (k *Keyring) get(name string) (string, error) {
	var found secret
	err := k.talk(k.toGet, func(c conversation) error {
		var unlocked, locked []dbus.ObjectPath
		switch err := c.call(root, api+"Service.SearchItems", attributes(name)).Store(&unlocked, &locked); {
		case err != nil:
			return fmt.Errorf("the keyring cannot be searched: %w", err)
		case len(unlocked) > 0:
			return c.call(unlocked[0], api+"Item.GetSecret", c.session).Store(&found)
		case len(locked) > 0:
			return errLocked
		}
		return errors.New("the keyring does not have it")
	})
	return string(found.Value), err
}

// Put keeps a journal's secret in the default collection, which outlasts the session.
func (k *Keyring) Put(name, value string) error {
	return k.talk(k.toPut, func(c conversation) error {
		var collection, item, prompt dbus.ObjectPath
		if err := c.call(root, api+"Service.ReadAlias", "default").Store(&collection); err != nil {
			return err
		} else if collection == "/" || strings.HasSuffix(string(collection), "/session") {
			return errors.New("the keyring has no collection that lasts")
		}
		properties := map[string]dbus.Variant{
			api + "Item.Label":      dbus.MakeVariant("The key of an agentgate journal"),
			api + "Item.Attributes": dbus.MakeVariant(attributes(name)),
		}
		kept := secret{c.session, []byte{}, []byte(value), "text/plain"}
		if err := c.call(collection, api+"Collection.CreateItem", properties, kept, false).Store(&item, &prompt); err != nil {
			return err
		} else if item == "/" {
			return errLocked
		}
		var back secret
		if err := c.call(item, api+"Item.GetSecret", c.session).Store(&back); err != nil || string(back.Value) != value {
			return errors.New("the keyring does not give back what it was given")
		}
		return nil
	})
}

type conversation struct {
	bus     *dbus.Conn
	session dbus.ObjectPath
}

func (c conversation) call(object dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return c.bus.Object(service, object).CallWithContext(c.bus.Context(), method, 0, args...)
}

func (k *Keyring) talk(patience time.Duration, say func(conversation) error) (err error) {
	if k.absent != nil {
		return k.absent
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the keyring did not answer within %s", patience)
		}
	}()
	var c conversation
	if c.bus, err = dbus.Connect(k.address, dbus.WithContext(ctx)); err != nil {
		return fmt.Errorf("the keyring cannot be reached: %w", err)
	}
	defer c.bus.Close()
	var output dbus.Variant
	if err := c.call(root, api+"Service.OpenSession", "plain", dbus.MakeVariant("")).Store(&output, &c.session); err != nil {
		return fmt.Errorf("no keyring answers: %w", err)
	}
	return say(c)
}
