// Package list is a pane of rows to move through, filter and search.
//
// The selection follows an item and not a place, so nothing that is added or
// removed elsewhere moves it. Only the rows in view are drawn.
package list

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// A Config describes a list of T.
type Config[T any] struct {
	Theme *theme.Theme
	Keys  *keys.Map
	Title string
	ID    func(T) uint64
	// Text is what a search looks in.
	Text    func(T) string
	Filters []Filter[T]
	// Lines is how many lines an item would like in a list of this size, and Row
	// draws it in at most so many.
	Lines func(screen.Rect) int
	Row   func(item T, width, lines int) []string
}

// A Filter is a named part of a list.
type Filter[T any] struct {
	Name string
	Keep func(T) bool
}

// A Model is a list.
type Model[T any] struct {
	Config[T]
	Size screen.Rect
	// Pinned is the id of an item that no filter or search hides.
	Pinned uint64

	all, shown []T
	at, top    int
	// filter counts from 1, and is 0 for none.
	filter int
	search textinput.Model
}

// New returns an empty list.
func New[T any](config Config[T]) *Model[T] {
	return &Model[T]{Config: config, search: screen.TextBox(config.Theme)}
}

// Set replaces the items, and keeps the slice.
func (m *Model[T]) Set(items []T) {
	m.all = items
	m.sift()
}

func (m *Model[T]) sift() {
	was, had := m.Selected()
	terms := strings.Fields(strings.ToLower(m.search.Value()))
	m.shown = m.all
	if m.filter > 0 || len(terms) > 0 {
		m.shown = slices.DeleteFunc(slices.Clone(m.all), func(item T) bool { return !m.matches(item, terms) })
	}
	if !had {
		m.at = 0
	} else if i := m.index(m.ID(was)); i >= 0 {
		m.top += i - m.at
		m.at = i
	}
	m.Move(0)
}

func (m *Model[T]) matches(item T, terms []string) bool {
	if m.ID(item) == m.Pinned {
		return true
	}
	if m.filter > 0 && !m.Filters[m.filter-1].Keep(item) {
		return false
	}
	if len(terms) == 0 {
		return true
	}
	text := strings.ToLower(m.Text(item))
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, term) })
}

func (m *Model[T]) index(id uint64) int {
	return slices.IndexFunc(m.shown, func(item T) bool { return m.ID(item) == id })
}

// All returns every item, shown or not.
func (m *Model[T]) All() []T { return m.all }

// Shown returns the items that pass the filter and the search, and the place of
// the selection among them.
func (m *Model[T]) Shown() (items []T, at int) { return m.shown, m.at }

// Selected returns false if no item is shown.
func (m *Model[T]) Selected() (item T, ok bool) {
	if m.at >= len(m.shown) {
		return item, false
	}
	return m.shown[m.at], true
}

// Select goes to an item, and drops the filter and the search if they hide it.
// It reports whether there is such an item.
func (m *Model[T]) Select(id uint64) bool {
	if m.index(id) < 0 {
		m.clear()
	}
	i := m.index(id)
	if i >= 0 {
		m.at = i
	}
	return i >= 0
}

// Move moves the selection, as far as the ends.
func (m *Model[T]) Move(by int) { m.at = max(0, min(m.at+by, len(m.shown)-1)) }

// Narrowed reports whether a filter or a search is on.
func (m *Model[T]) Narrowed() bool { return m.filter > 0 || m.search.Value() != "" }

// Typing reports whether the search box has the keys.
func (m *Model[T]) Typing() bool { return m.search.Focused() }

func (m *Model[T]) clear() {
	m.filter = 0
	m.search.Reset()
	m.sift()
}

// Key reports whether k was the list's.
func (m *Model[T]) Key(k tea.KeyMsg) bool {
	if m.Typing() {
		m.typed(k)
		return true
	}
	_, _, page := m.fit()
	switch step := m.Keys.Step(k, page, len(m.shown)); {
	case step != 0:
		m.Move(step)
	case key.Matches(k, m.Keys.Search) && len(m.all) > 0:
		m.search.Width = max(8, m.Size.Width-theme.Width(m.title())-10)
		m.search.Focus()
	case key.Matches(k, m.Keys.Filter) && len(m.all) > 0:
		m.filter = (m.filter + 1) % (len(m.Filters) + 1)
		m.sift()
	case key.Matches(k, m.Keys.Back) && m.Narrowed():
		m.clear()
	default:
		return false
	}
	return true
}

func (m *Model[T]) typed(k tea.KeyMsg) {
	switch k.Type {
	case tea.KeyEnter:
		m.search.Blur()
	case tea.KeyEsc, tea.KeyCtrlC:
		m.search.Blur()
		m.search.Reset()
	case tea.KeyDown:
		m.Move(1)
	case tea.KeyUp:
		m.Move(-1)
	default:
		m.search, _ = m.search.Update(k) // a cursor that does not blink needs no command
	}
	m.sift()
}

// Footer returns the keys that work now: the screen's own, then the list's.
func (m *Model[T]) Footer(own ...key.Binding) []key.Binding {
	k := m.Keys
	switch {
	case m.Typing():
		return []key.Binding{keys.Fixed("enter", "keep"), keys.Fixed("esc", "clear")}
	case m.Narrowed():
		return append(own, keys.As(k.Back, "show all"), k.Search, k.Filter)
	case len(m.all) > 0:
		return append(own, k.Search, k.Filter)
	}
	return own
}

// fit returns the lines of one item and of the gap after it, and how many items
// are in view.
func (m *Model[T]) fit() (lines, gap, items int) {
	const airy = 18
	room := m.Size.Inner()
	if lines = max(1, min(m.Lines(room), room.Height)); lines > 1 && room.Height >= airy {
		gap = 1
	}
	return lines, gap, max(1, (room.Height+gap)/(lines+gap))
}

// View draws the list in its pane.
func (m *Model[T]) View(focused bool) []string {
	room := m.Size.Inner()
	lines, gap, items := m.fit()
	m.top = max(0, min(max(m.top, m.at-items+1), m.at, len(m.shown)-items))

	var rows []string
	for i := m.top; i < min(m.top+items, len(m.shown)); i++ {
		drawn := append(m.Row(m.shown[i], room.Width-2, lines), make([]string, lines)...)
		for _, line := range drawn[:lines] {
			rows = append(rows, m.Theme.Row(line, room.Width, i == m.at))
		}
		rows = append(rows, make([]string, gap)...)
	}
	note := fmt.Sprintf("%d of %d", m.at+1, len(m.shown))
	if len(m.shown) == 0 {
		note = ""
	}
	if hidden := len(m.all) - len(m.shown); hidden > 0 {
		note = screen.Dotted(note, fmt.Sprintf("%d hidden", hidden))
	}
	return m.Theme.Frame(m.Size.Pane(m.title(), note, focused), rows)
}

func (m *Model[T]) title() string {
	title := m.Title
	if m.filter > 0 {
		title += ": " + m.Filters[m.filter-1].Name
	}
	if !m.Typing() && m.search.Value() == "" {
		return title
	}
	return title + " /" + strings.TrimRight(m.search.View(), " ")
}

// NoMatch fills the detail's place while a filter or a search hides everything.
func (m *Model[T]) NoMatch(detail screen.Rect) []string {
	room := detail.Inner()
	advice := keys.Name(m.Keys.Back) + " shows everything again."
	return m.Theme.Frame(detail.Pane("", "", false), m.Theme.Empty("Nothing matches", advice, room.Width, room.Height))
}
