// Package keys is the console's one key map. What a key does, the footer, the
// help screen and the manual's table all come from it, so a remapped key is
// right in each.
package keys

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// A Map holds every binding. Those at its top level work on all screens.
type Map struct {
	Up, Down, PageUp, PageDown, Top, Bottom key.Binding
	Open, Back, Pane, Search, Filter        key.Binding
	Approve, Deny                           key.Binding
	ToInbox, ToTasks, ToHistory, ToGrants   key.Binding
	Help, Redraw, Suspend, Quit             key.Binding

	Inbox    Inbox
	Review   Review
	Tasks    Tasks
	Attached Attached
	History  History
	Grants   Grants
	Replay   Replay
}

// A Scope is where a binding works.
type Scope string

// The scopes.
const (
	Everywhere Scope = "Everywhere"
	InInbox    Scope = "Inbox"
	InReview   Scope = "Review"
	InTasks    Scope = "Tasks"
	InAttached Scope = "Attached"
	InHistory  Scope = "History"
	InGrants   Scope = "Grants"
	InReplay   Scope = "Replay"
)

// An Action is something that a key does.
type Action struct {
	Binding *key.Binding
	// Name is what the settings file calls it.
	Name string
	// Keys are its default keys, by Bubble Tea's names, with "space" for Space.
	Keys string
	// Short is for the footer, and About for the help screen and the manual.
	Short, About string
}

// A Group is the actions of one scope.
type Group struct {
	Scope   Scope
	Actions []Action
}

// Default returns the map as it is without settings.
func Default() *Map {
	m := new(Map)
	for _, group := range m.Groups() {
		for _, action := range group.Actions {
			action.bind(strings.Fields(action.Keys))
		}
	}
	return m
}

// Groups lists every action, in the order of the manual.
func (m *Map) Groups() []Group {
	return []Group{
		{Everywhere, m.actions()},
		{InInbox, m.Inbox.actions()},
		{InReview, m.Review.actions()},
		{InTasks, m.Tasks.actions()},
		{InAttached, m.Attached.actions()},
		{InHistory, m.History.actions()},
		{InGrants, m.Grants.actions()},
		{InReplay, m.Replay.actions()},
	}
}

func (m *Map) actions() []Action {
	return []Action{
		{&m.Approve, "approve", "y", "approve", "Approve the proposal on screen, or confirm"},
		{&m.Deny, "deny", "n", "deny", "Deny the proposal on screen, with a reason"},
		{&m.Down, "down", "j down", "down", "Move down"},
		{&m.Up, "up", "k up", "up", "Move up"},
		{&m.PageDown, "page_down", "pgdown ctrl+d", "page down", "Move down a page"},
		{&m.PageUp, "page_up", "pgup ctrl+u", "page up", "Move up a page"},
		{&m.Top, "top", "g home", "top", "Go to the start"},
		{&m.Bottom, "bottom", "G end", "bottom", "Go to the end"},
		{&m.Open, "open", "enter", "open", "Open what is selected; it never approves"},
		{&m.Back, "back", "esc", "back", "Go back, or clear the search"},
		{&m.Pane, "pane", "tab", "pane", "Change pane"},
		{&m.Search, "search", "/", "search", "Search"},
		{&m.ToInbox, "inbox", "1", "inbox", "Go to the inbox"},
		{&m.ToTasks, "tasks", "2", "tasks", "Go to the tasks"},
		{&m.ToHistory, "history", "3", "history", "Go to the history"},
		{&m.ToGrants, "grants", "4", "grants", "Go to the grants"},
		{&m.Filter, "filter", "F", "filter", "Show the next part of a list, such as only what blocks a task"},
		{&m.Help, "help", "?", "help", "Show the keys"},
		{&m.Redraw, "redraw", "ctrl+l", "redraw", "Draw the screen again"},
		{&m.Suspend, "suspend", "ctrl+z", "suspend", "Suspend the console"},
		{&m.Quit, "quit", "q ctrl+c", "quit", "Leave; tasks go on"},
	}
}

func (a Action) bind(names []string) {
	pressed := make([]string, len(names))
	for i, name := range names {
		pressed[i] = strings.Replace(name, "space", " ", 1)
		if strings.HasSuffix(name, "backspace") {
			pressed[i] = name
		}
	}
	*a.Binding = key.NewBinding(key.WithKeys(pressed...), key.WithHelp(names[0], a.Short))
}

// Names returns all of a binding's keys, as the settings file spells them.
func Names(b key.Binding) []string {
	names := make([]string, len(b.Keys()))
	for i, pressed := range b.Keys() {
		names[i] = strings.Replace(pressed, " ", "space", 1)
	}
	return names
}

// Name returns the key by which to mention a binding in a sentence.
func Name(b key.Binding) string { return b.Help().Key }

// As returns b with another word for the footer.
func As(b key.Binding, short string) key.Binding {
	b.SetHelp(b.Help().Key, short)
	return b
}

// Both returns one entry of the footer for two keys.
func Both(a, b key.Binding, short string) key.Binding {
	a.SetHelp(Name(a)+"/"+Name(b), short)
	return a
}

// Scroll returns the footer's entry for the keys that scroll.
func (m *Map) Scroll() key.Binding { return Both(m.Down, m.Up, "scroll") }

// Fixed returns a footer entry for a key of a text box, which is not remapped.
func Fixed(name, short string) key.Binding {
	return key.NewBinding(key.WithKeys(name), key.WithHelp(name, short))
}

// Step returns how many rows k moves down by, given those of a page and of the
// whole. It is 0 for a key that does not move.
func (m *Map) Step(k tea.KeyMsg, page, whole int) int {
	switch {
	case key.Matches(k, m.Down):
		return 1
	case key.Matches(k, m.Up):
		return -1
	case key.Matches(k, m.PageDown):
		return page
	case key.Matches(k, m.PageUp):
		return -page
	case key.Matches(k, m.Bottom):
		return whole
	case key.Matches(k, m.Top):
		return -whole
	}
	return 0
}
