// Package console is the operator's full-screen view of every task and proposal.
//
// The root model only routes. It keeps the board in step with the supervisor,
// gives each key to the screen in front, and draws the header and the footer.
// Each screen is a model in a package of its own, behind [screen.Screen]. What
// they share is a theme, one key map, and the guard against accidents.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/muesli/termenv"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/attached"
	"agentgate/tui/internal/console/attention"
	"agentgate/tui/internal/console/live"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/settings"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/console/tty"
	"agentgate/tui/internal/safe"
)

// Options are what the console takes from its caller.
type Options struct {
	// Client is not needed for [Replay].
	Client *runner.Client
	// Settings is the folder that may hold console.yaml.
	Settings string
	Env      []string
	In, Out  *os.File
	// Select makes [Run] begin on this proposal, and not on the oldest.
	Select store.ProposalID
	// Menu makes [Attach] begin as if the prefix key had just been pressed.
	Menu bool
}

// Run shows the console until the operator leaves.
func Run(ctx context.Context, o Options) error {
	return show(ctx, o, nil, func(r *root) { r.openTabs(o.Select) })
}

// Review shows one proposal, and returns when it is decided or left.
func Review(ctx context.Context, o Options, id store.ProposalID) error {
	if _, err := o.Client.Proposal(ctx, id); err != nil {
		return err
	}
	return show(ctx, o, nil, func(r *root) { r.navigate(screen.Review{Proposal: id}) })
}

// Attach joins a task. It returns the task if it ended, and nil on a detach.
func Attach(ctx context.Context, o Options, id store.TaskID) (ended *store.Task, err error) {
	task, err := o.Client.Task(ctx, id.String())
	if err != nil {
		return nil, err
	}
	var joined *attached.Model
	var over *attached.Over
	err = show(ctx, o, nil, func(r *root) {
		joined, over = r.attach(task), &r.over
		if o.Menu {
			joined.OpenMenu()
		}
	})
	if err != nil {
		return nil, err
	}
	if over.Task != nil { // its last words would vanish with the console's screen
		for _, row := range joined.Last() {
			fmt.Fprintln(o.Out, row)
		}
	}
	return over.Task, over.Err
}

// Replay shows a journal's timeline: that of one task, or of all if id is zero.
func Replay(ctx context.Context, o Options, journal store.Reader, id store.TaskID) error {
	o.Client = nil
	return show(ctx, o, journal, func(r *root) { r.navigate(screen.Replay{Task: id}) })
}

// show takes the terminal for a root model, whose first screen begin opens. It
// reads journal if there is no client.
func show(ctx context.Context, o Options, journal store.Reader, begin func(*root)) error {
	getenv := screen.Getenv(o.Env)
	terminal, err := tty.Open(o.In, o.Out, getenv)
	if err != nil {
		return runner.Invalid.Errorf("the console %v", err).
			WithHint("`agentgate pending`, `show`, `diff`, `approve`, `deny` and `replay --plain` do the same as plain commands")
	}
	chosen, err := settings.Load(o.Settings)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer favourKeys()()

	shared := screen.Shared{
		Ctx: ctx, Reader: journal, Env: o.Env, Now: time.Now,
		Theme: themeFor(terminal, chosen.Theme), Keys: chosen.Keys,
	}
	caller := &attention.Caller{Terminal: o.Out, Getenv: getenv}
	if o.Client != nil {
		// Only connecting starts a supervisor. A screen's call that is under way
		// during `daemon stop` must not.
		shared.Client = o.Client.Passive()
		shared.Reader, shared.Dial = shared.Client, live.From(shared.Client)
		caller.Ways, terminal.KeepTitle = chosen.Attention, chosen.Attention.Title
	}
	r := newRoot(shared, caller, o.Client)
	begin(r)

	err = terminal.Run(ctx, r)
	if p, ok := errors.AsType[*tty.Panic](err); ok {
		fmt.Fprintln(o.Out, safe.Block(string(p.Stack)))
		return runner.Failed.Errorf("the console crashed: %s", p.Cause).
			WithHint("tasks go on and nothing is lost; please report it with the trace above")
	}
	return cmp.Or(err, r.link.fatal)
}

func themeFor(terminal *tty.Terminal, choice settings.Theme) *theme.Theme {
	profile := terminal.Profile()
	if choice == settings.None || profile == termenv.Ascii {
		return theme.New(termenv.Ascii, true)
	}
	return theme.New(profile, choice == settings.Dark || choice == settings.Auto && terminal.Dark())
}

// favourKeys tunes the runtime for a quick answer to each key, until the returned
// function is called. With no processor to spare, a key waits for Go to interrupt
// the syntax colouring or the collector, which takes 10 ms; the kernel is quicker.
func favourKeys() (restore func()) {
	processors, percent := runtime.GOMAXPROCS(max(4, runtime.GOMAXPROCS(0))), debug.SetGCPercent(200)
	return func() {
		runtime.GOMAXPROCS(processors)
		debug.SetGCPercent(percent)
	}
}
