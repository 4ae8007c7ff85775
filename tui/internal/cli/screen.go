package cli

import (
	"fmt"
	"io"

	"golang.org/x/term"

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
	filter := termfilter.New(w)
	s.filtered = append(s.filtered, filter)
	return filter
}

func (s *screen) raw() bool { return s.cooked != nil }

// filters reports whether w, which is stdout or stderr, leads to a terminal.
func (s *screen) filters(w io.Writer) bool {
	_, ok := w.(*termfilter.Filter)
	return ok
}

// notice prints escaped text amid the task's output, with any advice that holds
// only while the task runs.
func (s *screen) notice(text, advice string) {
	errTerminal := terminal(s.app.Err)
	if errTerminal == nil {
		s.app.notef("%s", text+advice)
		return
	}
	line, lead := "agentgate: "+text+advice, ""
	for _, filter := range s.filtered {
		if filter.FullScreen() {
			// Scrolling would upset the task's drawing, so borrow the last row.
			size := sizeOf(errTerminal)
			fmt.Fprintf(s.app.Err, "\x1b7\x1b[%d;1H\x1b[0;7m\x1b[K%s\x1b8", size.Rows, shorten(line, size.Columns-1))
			if advice == "" {
				s.fleeting = append(s.fleeting, text)
			}
			return
		}
		lead += filter.Interrupt()
	}
	fmt.Fprint(s.app.Err, lead+s.app.inkFor(s.app.Err).paint(bold, line)+"\r\n")
}

// close leaves the terminal as the task found it.
func (s *screen) close() {
	for _, filter := range s.filtered {
		if terminal(s.app.Err) != nil && !filter.FullScreen() {
			s.app.midLine = s.app.midLine || filter.MidLine()
		}
		_ = filter.Close() // a terminal that is gone needs no reset
	}
	if s.raw() {
		_ = term.Restore(int(terminal(s.app.In).Fd()), s.cooked)
	}
	for _, text := range s.fleeting {
		s.app.notef("%s", text)
	}
}
