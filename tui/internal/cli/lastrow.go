package cli

import (
	"fmt"
	"os"
	"slices"
	"sync"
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
	// fresh is set from a notice's showing until the task's next drawing has ended.
	fresh bool
	// settling runs settle once the task has drawn nothing for a while.
	settling *time.Timer
}

type rowNotice struct {
	text, advice string
	shown        time.Time
	// about is the pending proposal that it names, if any.
	about store.ProposalID
}

// within cuts the text before the advice, as long as that leaves a proposal's id in sight.
func (n rowNotice) within(columns int) string {
	const least = len("agentgate: p1000 waits")
	return shorten(shorten(n.text, max(least, columns-len(n.advice)))+n.advice, columns)
}

// newLastRow takes the lock under which all of the row's methods are called.
func newLastRow(terminal *os.File, mu sync.Locker) *lastRow {
	l := &lastRow{terminal: terminal, beneath: emulator.New(emulator.Config{Size: sizeOf(terminal)})}
	l.settling = time.AfterFunc(time.Hour, func() {
		mu.Lock()
		defer mu.Unlock()
		l.settle()
	})
	l.settling.Stop()
	return l
}

// follow takes what the task has drawn.
func (l *lastRow) follow(output []byte) {
	l.beneath.Resize(sizeOf(l.terminal))
	l.beneath.Write(output)
	if l.fresh {
		l.settling.Reset(500 * time.Millisecond)
	}
}

// settle shows a fresh notice once more. An agent repaints its foot as a turn ends,
// just when the notice comes. After that the row is the task's to draw over.
func (l *lastRow) settle() {
	if l.fresh && len(l.notices) > 0 {
		l.draw()
	}
	l.fresh = false
}

func (l *lastRow) show(n rowNotice) {
	l.notices = append(slices.DeleteFunc(l.notices, func(old rowNotice) bool { return old.about == 0 }), n)
	l.fresh = true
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
	size := sizeOf(l.terminal)
	var row string
	if n := len(l.notices); n > 0 {
		row = "\x1b[0;7m\x1b[K" + l.notices[n-1].within(size.Columns-1)
	} else {
		l.beneath.Resize(size)
		rows := l.beneath.Picture(emulator.Window{Width: size.Columns, Height: size.Rows, Profile: termenv.TrueColor}).Rows
		if row = "\x1b[0m\x1b[K"; len(rows) == size.Rows {
			row += rows[size.Rows-1]
		}
	}
	fmt.Fprintf(l.terminal, "\x1b7\x1b[%d;1H%s\x1b8", size.Rows, row)
}

func (l *lastRow) close() {
	l.fresh = false
	l.settling.Stop()
	l.beneath.Close()
}
