package cli

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"agentgate/store"
	"agentgate/tui/internal/ready"
)

// terminal returns the terminal that a stream is, or nil.
func terminal(stream any) *os.File {
	if f, ok := stream.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

// keyboard returns the terminal that may be read, or nil. A background job has
// none, since reading would stop it.
func (a *app) keyboard() *os.File {
	f := terminal(a.In)
	if f == nil {
		return nil
	}
	if group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP); err == nil && group != unix.Getpgrp() {
		return nil
	}
	return f
}

// drawsOn reports whether w is a terminal that takes control sequences.
func (a *app) drawsOn(w io.Writer) bool { return terminal(w) != nil && a.getenv("TERM") != "dumb" }

// interactive reports whether a person is at both stdin and stdout.
func (a *app) interactive() bool { return a.keyboard() != nil && terminal(a.Out) != nil }

// screenSize returns the size of stdout's terminal, or the customary one if it
// has none.
func (a *app) screenSize() store.Size {
	if f := terminal(a.Out); f != nil {
		return sizeOf(f)
	}
	return store.Size{Columns: 80, Rows: 24}
}

func sizeOf(f *os.File) store.Size {
	columns, rows, err := term.GetSize(int(f.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return store.Size{Columns: 80, Rows: 24}
	}
	return store.Size{Columns: columns, Rows: rows}
}

// drainInput discards what was typed ahead, so that keys meant for a task
// cannot answer the question that follows it.
func drainInput(f *os.File) {
	// A line that is not finished becomes readable only in raw mode.
	if state, err := term.MakeRaw(int(f.Fd())); err == nil {
		defer func() { _ = term.Restore(int(f.Fd()), state) }()
	}
	for buffer := make([]byte, 4096); ready.Within(0, f); {
		if n, _ := f.Read(buffer); n == 0 {
			return
		}
	}
}
