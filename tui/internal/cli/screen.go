package cli

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"agentgate/store"
	"agentgate/tui/internal/termfilter"
)

// A screen is where a task's live output goes: exactly into a pipe or a file,
// and through a filter to a terminal.
type screen struct {
	app            *app
	stdout, stderr io.Writer
	filtered       []*termfilter.Filter
	// cooked is the terminal's state before raw mode, or nil if it is not raw.
	cooked *term.State
	// fleeting are the notices that the task's full screen may have drawn over.
	fleeting []string

	// mu keeps the erasing of a notice apart from the task's drawing.
	mu sync.Mutex
	// row is nil unless the task has the full screen.
	row *lastRow
}

// A guarded is a terminal behind its filter.
type guarded struct {
	screen *screen
	filter *termfilter.Filter
}

func (g guarded) Write(p []byte) (int, error) {
	g.screen.mu.Lock()
	defer g.screen.mu.Unlock()
	return g.filter.Write(p)
}

// A follower gives the last row what has passed a filter.
type follower struct{ *screen }

func (s follower) Write(p []byte) (int, error) {
	switch full := slices.ContainsFunc(s.filtered, (*termfilter.Filter).FullScreen); {
	case full && s.row == nil && terminal(s.app.Err) != nil:
		s.row = newLastRow(terminal(s.app.Err), &s.mu)
	case !full && s.row != nil:
		s.row.close()
		s.row = nil
	}
	if s.row != nil {
		s.row.follow(p)
	}
	return len(p), nil
}

// openScreen puts the terminal in raw mode if the task's own is to do the
// echoing and line editing.
func (a *app) openScreen(raw bool) *screen {
	s := &screen{app: a}
	s.stdout, s.stderr = s.guard(a.Out), s.guard(a.Err)
	if raw {
		s.cooked, _ = term.MakeRaw(int(terminal(a.In).Fd())) // failing that, whole lines still pass
	}
	return s
}

func (s *screen) guard(w io.Writer) io.Writer {
	if terminal(w) == nil {
		return w
	}
	filter := termfilter.New(io.MultiWriter(w, follower{s}))
	s.filtered = append(s.filtered, filter)
	return guarded{s, filter}
}

func (s *screen) raw() bool { return s.cooked != nil }

// filters reports whether w, which is stdout or stderr, leads to a terminal.
func (s *screen) filters(w io.Writer) bool {
	_, ok := w.(guarded)
	return ok
}

// notice prints escaped text amid the task's output, with any advice on the pending
// proposal that it is about. It reports whether that borrowed the last row.
func (s *screen) notice(text, advice string, about store.ProposalID) (borrowed bool) {
	if terminal(s.app.Err) == nil {
		s.app.notef("%s", text+advice)
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.row != nil {
		s.row.show(rowNotice{"agentgate: " + text, advice, s.app.Now(), about})
		if about == 0 {
			s.fleeting = append(s.fleeting, text)
		}
		return true
	}
	line, lead := "agentgate: "+text+advice, ""
	for _, filter := range s.filtered {
		lead += filter.Interrupt()
	}
	fmt.Fprint(s.app.Err, lead+s.app.inkFor(s.app.Err).paint(bold, line)+"\r\n")
	return false
}

// decided erases the notice of a proposal from the last row.
func (s *screen) decided(id store.ProposalID) {
	s.erase(func(n rowNotice) bool { return n.about == id })
}

// typed erases any other notice that there has been time to read. Only a key shows that somebody is there.
func (s *screen) typed() {
	const reading = 3 * time.Second
	s.erase(func(n rowNotice) bool { return n.about == 0 && s.app.Now().Sub(n.shown) >= reading })
}

func (s *screen) erase(over func(rowNotice) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.row != nil {
		s.row.erase(over)
	}
}

// close leaves the terminal as the task found it.
func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, filter := range s.filtered {
		if terminal(s.app.Err) != nil && !filter.FullScreen() {
			s.app.midLine = s.app.midLine || filter.MidLine()
		}
		_ = filter.Close() // a terminal that is gone needs no reset
	}
	if s.row != nil {
		s.row.close()
	}
	if s.raw() {
		_ = term.Restore(int(terminal(s.app.In).Fd()), s.cooked)
	}
	for _, text := range s.fleeting {
		s.app.notef("%s", text)
	}
}
