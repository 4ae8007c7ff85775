package keys

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// ActionNames returns the name of every action.
func (m *Map) ActionNames() (names []string) {
	for _, group := range m.Groups() {
		for _, action := range group.Actions {
			names = append(names, action.Name)
		}
	}
	return names
}

// Remap gives an action other keys. Call [Map.Clash] after the last change.
func (m *Map) Remap(action string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%s has no key", action)
	}
	for _, name := range names {
		if _, named := typeOf(name); !named && !isCharacter(strings.TrimPrefix(name, "alt+")) {
			return fmt.Errorf("%q is not a key, such as x, X, space, ctrl+x, alt+x, up or f2", name)
		}
	}
	for _, group := range m.Groups() {
		for _, a := range group.Actions {
			if a.Name != action {
				continue
			}
			if err := m.suits(a, names); err != nil {
				return err
			}
			a.bind(names)
			return nil
		}
	}
	return fmt.Errorf("%q is not an action", action)
}

func (m *Map) suits(a Action, names []string) error {
	switch t, _ := typeOf(names[0]); {
	case a.Binding == &m.Approve && slices.Contains(names, "enter"):
		return errors.New("enter opens, and never approves")
	case a.Binding == &m.Attached.Prefix && (len(names) > 1 || !strings.HasPrefix(names[0], "ctrl+") || t < 0):
		return fmt.Errorf("%s takes one control key, such as ctrl+a", a.Name)
	}
	return nil
}

func isCharacter(name string) bool {
	r, size := utf8.DecodeRuneInString(name)
	return size == len(name) && r != utf8.RuneError && r != ' ' && unicode.IsPrint(r)
}

// typeOf finds a named key. Bubble Tea numbers them from F20 up to Backspace.
func typeOf(name string) (tea.KeyType, bool) {
	name = strings.TrimPrefix(name, "alt+")
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		if t == tea.KeySpace && name == "space" || t != tea.KeyRunes && t != tea.KeySpace && name != "" && t.String() == name {
			return t, true
		}
	}
	return 0, false
}

// PrefixByte returns what the terminal sends for the prefix key.
func (k Attached) PrefixByte() byte {
	t, _ := typeOf(Name(k.Prefix))
	return byte(t)
}

// A Clash is a key that two actions have on one screen.
type Clash struct{ Key, First, Second string }

// Clash returns the first clash, if there is one.
func (m *Map) Clash() (Clash, bool) {
	groups := m.Groups()
	for _, group := range groups[1:] {
		actions := group.Actions
		switch group.Scope {
		case InAttached: // its keys follow the prefix
		case InInbox, InHistory: // these scroll a preview
			actions = slices.Concat(groups[0].Actions, actions, slices.DeleteFunc(m.Review.actions(), func(a Action) bool {
				return a.Binding != &m.Review.NextHunk && a.Binding != &m.Review.PreviousHunk
			}))
		default:
			actions = slices.Concat(groups[0].Actions, actions)
		}
		owners := map[string]string{}
		for _, action := range actions {
			for _, name := range Names(*action.Binding) {
				if owner, taken := owners[name]; taken && owner != action.Name {
					return Clash{name, owner, action.Name}, true
				}
				owners[name] = action.Name
			}
		}
	}
	return Clash{}, false
}
