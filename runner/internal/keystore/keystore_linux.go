package keystore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

func system(getenv func(string) string) *Keyring {
	k := &Keyring{address: getenv("DBUS_SESSION_BUS_ADDRESS"), toPut: time.Second / 2, toGet: 5 * time.Second}
	if !strings.HasPrefix(k.address, "unix:") {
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
