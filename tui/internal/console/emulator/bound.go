package emulator

import (
	"reflect"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"agentgate/store"
)

// Bounds on what a task can make the emulator hold.
const (
	scrollback          = 1000
	maxColumns, maxRows = 1000, 500
	maxMode             = 9999
)

// bound keeps output from costing much. Left to itself the emulator loops as often
// as a count says, and remembers every mode and link that it is told of.
func bound(e *vt.Emulator) {
	e.SetScrollbackSize(scrollback)
	alternateScreen(e).SetScrollback(nil)
	e.RegisterOscHandler(8, func([]byte) bool { return true })
	for _, final := range "bIZX@P" {
		e.RegisterCsiHandler(int(final), func(params ansi.Params) bool {
			if n, _, _ := params.Param(0, 1); len(params) > 0 && (n < 0 || n > e.Width()) {
				params[0] = ansi.Param(e.Width())
			}
			return false
		})
	}
	for _, command := range []int{'h', 'l', ansi.Command('?', 0, 'h'), ansi.Command('?', 0, 'l')} {
		e.RegisterCsiHandler(command, func(params ansi.Params) (dropped bool) {
			params.ForEach(0, func(_, mode int, _ bool) { dropped = dropped || mode < 0 || mode > maxMode })
			return dropped
		})
	}
}

// alternateScreen reaches past the emulator's API, which neither shows nor limits
// the 10,000 lines that it keeps of that screen.
func alternateScreen(e *vt.Emulator) *vt.Screen {
	screen := reflect.ValueOf(e).Elem().FieldByName("scrs").Index(1)
	return reflect.NewAt(screen.Type(), screen.Addr().UnsafePointer()).Interface().(*vt.Screen)
}

func bounded(size store.Size) store.Size {
	return store.Size{Columns: min(max(size.Columns, 2), maxColumns), Rows: min(max(size.Rows, 1), maxRows)}
}
