// Package emulator turns a task's output into rows that are safe to draw.
//
// The bytes go to a terminal that exists only in memory, and what comes out is
// characters and colours. So a task can clear, scroll or question its own
// screen, and never the operator's.
package emulator

import (
	"bytes"
	"image/color"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"agentgate/store"
)

// A Config describes a task's terminal.
type Config struct {
	Size store.Size
	// Piped is set for a task with no terminal, whose output is only text.
	Piped bool
	// Dark is what the task is told of the background.
	Dark bool
	// Reply takes the answers to the task's questions, and must not block. If
	// it is nil they are dropped.
	Reply func([]byte)
}

// Modes are the ways in which a task asks for its input to be spelt.
type Modes struct{ CursorKeys, Paste, Focus bool }

// A Screen is one task's terminal. One goroutine may write to it while others
// look at it.
type Screen struct {
	config Config
	// partial is the start of a character or colour that the next write ends.
	partial []byte

	mu      sync.Mutex
	vt      *vt.Emulator
	closed  bool
	modes   Modes
	warning string
}

// New returns an empty screen, which must be closed.
func New(config Config) *Screen {
	s := &Screen{config: config}
	s.start()
	return s
}

func (s *Screen) start() {
	s.config.Size = bounded(s.config.Size)
	e := vt.NewEmulator(s.config.Size.Columns, s.config.Size.Rows)
	if !s.config.Dark {
		e.SetDefaultBackgroundColor(color.White)
		e.SetDefaultForegroundColor(color.Black)
	}
	e.SetCallbacks(vt.Callbacks{
		EnableMode:  func(m ansi.Mode) { s.setMode(m, true) },
		DisableMode: func(m ansi.Mode) { s.setMode(m, false) },
	})
	e.RegisterOscHandler(52, func([]byte) bool {
		s.warning = "it tried to use the clipboard, and was ignored"
		return true
	})
	bound(e)
	s.vt = e

	// The emulator blocks until each reply is read. This ends when it is closed.
	reply := s.config.Reply
	go func() {
		buf := make([]byte, 256)
		for {
			n, err := e.Read(buf)
			if err != nil {
				return
			}
			if reply != nil && n > 0 {
				reply(bytes.Clone(buf[:n]))
			}
		}
	}()
}

func (s *Screen) setMode(mode ansi.Mode, on bool) {
	switch mode {
	case ansi.ModeCursorKeys:
		s.modes.CursorKeys = on
	case ansi.ModeBracketedPaste:
		s.modes.Paste = on
	case ansi.ModeFocusEvent:
		s.modes.Focus = on
	}
}

// use runs f on the emulator. If that panics, a blank one takes its place.
func (s *Screen) use(f func(*vt.Emulator)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if recover() != nil && !s.closed {
			s.vt.Close()
			s.start()
			s.warning = "some output could not be drawn, so the screen was cleared"
		}
	}()
	f(s.vt)
}

// Write draws output. It lets go of the screen often, so that no amount of
// output keeps a frame waiting. Its questions are answered before it returns.
func (s *Screen) Write(output []byte) {
	if s.config.Piped {
		output, s.partial = asText(append(s.partial, output...))
	} else {
		output = showDirections(output)
	}
	for len(output) > 0 {
		piece := output[:pieceLength(output)]
		output = output[len(piece):]
		s.use(func(e *vt.Emulator) { draw(e, piece) })
	}
	if s.config.Reply != nil {
		// An empty reply is read only once the last real one has been passed on.
		s.use(func(e *vt.Emulator) { _, _ = e.InputPipe().Write(nil) })
	}
}

// End draws what the last write left unfinished.
func (s *Screen) End() {
	rest := appendVisible(nil, s.partial)
	s.partial = nil
	s.use(func(e *vt.Emulator) { write(e, rest) })
}

// pieceLength prefers to end a piece before a control character, because the
// emulator joins no accent to a letter of an earlier write.
func pieceLength(output []byte) int {
	const least, most = 32, 4096
	for i := least; i < min(len(output), most); i++ {
		if output[i] < ' ' {
			return i
		}
	}
	n := min(len(output), most)
	if n < len(output) {
		n -= partialRune(output[:n])
	}
	return n
}

// Resize sets the screen's size.
func (s *Screen) Resize(size store.Size) {
	s.use(func(e *vt.Emulator) {
		size = bounded(size)
		if size == s.config.Size {
			return
		}
		// The emulator would drop the lowest rows, which are the newest.
		at := e.CursorPosition()
		if lost := at.Y + 1 - size.Rows; lost > 0 && !e.IsAltScreen() {
			write(e, []byte(ansi.ScrollUp(lost)))
		}
		s.config.Size = size
		e.Resize(size.Columns, size.Rows)
	})
}

// Modes returns how the task wants its input now.
func (s *Screen) Modes() Modes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modes
}

// Close stops the screen from changing. It can still be looked at.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.vt.Close()
}
