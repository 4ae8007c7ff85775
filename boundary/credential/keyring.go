package credential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Keyring is an item of the system keyring, by its attributes. The keyring is
// whatever offers the Secret Service on the operator's session bus.
type Keyring map[string]string

func (k Keyring) String() string {
	var attributes []string
	for _, name := range slices.Sorted(maps.Keys(k)) {
		attributes = append(attributes, name+"="+k[name])
	}
	return "the keyring's item " + strings.Join(attributes, " ")
}

func (k Keyring) read(ctx context.Context, o operator) (*value, error) {
	const name, api = "org.freedesktop.secrets", "org.freedesktop.Secret."
	address := o.getenv("DBUS_SESSION_BUS_ADDRESS")
	if !strings.HasPrefix(address, "unix:") {
		return nil, errors.New("DBUS_SESSION_BUS_ADDRESS names no session bus; start the task from a desktop session")
	}
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the session bus: %w", err)
	}
	defer bus.Close()

	service := bus.Object(name, "/org/freedesktop/secrets")
	var unlocked, locked []dbus.ObjectPath
	switch err := service.CallWithContext(ctx, api+"Service.SearchItems", 0, map[string]string(k)).Store(&unlocked, &locked); {
	case err != nil:
		return nil, fmt.Errorf("no keyring answers: %w", err)
	case len(unlocked)+len(locked) == 0:
		return nil, errors.New("there is no such item; add it with `secret-tool store`")
	case len(unlocked)+len(locked) > 1:
		return nil, fmt.Errorf("%d items match; name more attributes", len(unlocked)+len(locked))
	case len(locked) > 0:
		return nil, errors.New("the keyring is locked; unlock it and try again")
	}
	var output dbus.Variant
	var session dbus.ObjectPath
	if err := service.CallWithContext(ctx, api+"Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(&output, &session); err != nil {
		return nil, err
	}
	var secret struct {
		Session           dbus.ObjectPath
		Parameters, Value []byte
		ContentType       string
	}
	if err := bus.Object(name, unlocked[0]).CallWithContext(ctx, api+"Item.GetSecret", 0, session).Store(&secret); err != nil {
		return nil, err
	}
	return textValue(string(secret.Value))
}
