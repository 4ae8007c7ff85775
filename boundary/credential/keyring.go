package credential

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Keyring is an item of the system keyring, by its attributes. The keyring is
// whatever offers the Secret Service on the operator's session bus, or a Mac's Keychain.
type Keyring map[string]string

// keyringPatience bounds a write, for which there is a file to fall back on.
const keyringPatience = 10 * time.Second

func (k Keyring) String() string {
	var attributes []string
	for _, name := range slices.Sorted(maps.Keys(k)) {
		attributes = append(attributes, name+"="+k[name])
	}
	return "the keyring's item " + strings.Join(attributes, " ")
}
