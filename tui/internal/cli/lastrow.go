package cli

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/muesli/termenv"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
)

// A lastRow borrows the foot of a task's full screen for notices, as scrolling
// would upset its drawing. A task draws only what it thinks has changed, so the
// row is given back from a copy of its screen.
type lastRow struct {
	terminal *os.File
	beneath  *emulator.Screen
	// notices are those that still hold. The last is the one shown.
	notices []rowNotice
}

type rowNotice struct {
	line  string
	shown time.Time
	// about is the pending proposal that it names, if any.
	about store.ProposalID
}

func newLastRow(terminal *os.File) *lastRow {
	return &lastRow{terminal: terminal, beneath: emulator.New(emulator.Config{Size: sizeOf(terminal)})}
}

// follow takes what the task has drawn.
func (l *lastRow) follow(output []byte) {
	l.beneath.Resize(sizeOf(l.terminal))
	l.beneath.Write(output)
}

func (l *lastRow) show(n rowNotice) {
	l.notices = append(slices.DeleteFunc(l.notices, func(old rowNotice) bool { return old.about == 0 }), n)
	l.draw()
}

// erase drops the notices that no longer hold.
func (l *lastRow) erase(over func(rowNotice) bool) {
	before := len(l.notices)
	if l.notices = slices.DeleteFunc(l.notices, over); len(l.notices) < before {
		l.draw()
	}
}

func (l *lastRow) draw() {
	size, row := sizeOf(l.terminal), ""
	if n := len(l.notices); n > 0 {
		row = "\x1b[0;7m\x1b[K" + shorten(l.notices[n-1].line, size.Columns-1)
	} else {
		l.beneath.Resize(size)
		rows := l.beneath.Picture(emulator.Window{Width: size.Columns, Height: size.Rows, Profile: termenv.TrueColor}).Rows
		if row = "\x1b[0m\x1b[K"; len(rows) == size.Rows {
			row += rows[size.Rows-1]
		}
	}
	fmt.Fprintf(l.terminal, "\x1b7\x1b[%d;1H%s\x1b8", size.Rows, row)
}

func (l *lastRow) close() { l.beneath.Close() }
