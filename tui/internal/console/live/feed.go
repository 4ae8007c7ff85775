// Package live joins a task's stream to an emulator, away from the console's
// loop. However fast a task prints and however slowly it reads, the loop only
// hears now and then that the screen has changed.
package live

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
)

// frameGap is the least time between two frames that output causes.
const frameGap = 25 * time.Millisecond

// A Stream is a [runner.Stream].
type Stream interface {
	io.WriteCloser
	Next() (runner.Message, error)
	Resize(store.Size) error
}

// A Dial joins a task. Its stream ends with ctx.
type Dial func(ctx context.Context, id store.TaskID) (Stream, error)

// From returns the dial that asks the supervisor.
func From(client *runner.Client) Dial {
	return func(ctx context.Context, id store.TaskID) (Stream, error) { return client.Attach(ctx, id) }
}

// Changed says that a feed has something new. Answer it with [Feed.Wait].
type Changed struct{ Feed *Feed }

// A Status is how a feed stands.
type Status struct {
	// Notice is the supervisor's last word, such as that output was lost.
	Notice store.Text
	about  store.ProposalID
	// Ended is the task once it has, and Err says why the feed broke off before.
	Ended *store.Task
	Err   error
}

// News returns the notice, unless that is about a proposal that is no longer pending.
func (s Status) News(pending func(store.ProposalID) *store.Proposal) store.Text {
	if s.about != 0 && pending(s.about) == nil {
		return ""
	}
	return s.Notice
}

// A Feed is one task's screen, kept up to date.
type Feed struct {
	*emulator.Screen
	ctx     context.Context
	stop    context.CancelFunc
	changed chan struct{}
	outbox  outbox
	// current is set once the output is new, so that its questions are still open.
	current atomic.Bool

	mu     sync.Mutex
	status Status
	told   time.Time
}

// Open follows a task until ctx ends or the feed is closed. The task's questions
// to its terminal are answered only if answer is set, so watching changes nothing.
func Open(ctx context.Context, dial Dial, id store.TaskID, config emulator.Config, answer bool) *Feed {
	f := &Feed{changed: make(chan struct{}, 1), outbox: outbox{ready: make(chan struct{}, 1)}}
	f.ctx, f.stop = context.WithCancel(ctx)
	if answer {
		config.Reply = func(reply []byte) {
			if f.current.Load() {
				f.outbox.add(reply, replyBacklog)
			}
		}
	}
	f.Screen = emulator.New(config)
	go func() {
		defer f.Screen.Close()
		if err := f.follow(dial, id); f.ctx.Err() == nil {
			f.report(func(s *Status) { s.Err = err })
		}
	}()
	return f
}

func (f *Feed) follow(dial Dial, id store.TaskID) error {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	stream, err := dial(ctx, id)
	if err != nil {
		return err
	}
	defer stream.Close()
	go f.outbox.deliver(ctx, stream)

	for {
		m, err := stream.Next()
		if err != nil {
			return err
		}
		if m.Size != nil {
			f.Screen.Resize(*m.Size)
		}
		f.Write(m.Stdout)
		f.Write(m.Stderr)
		if m.Ended != nil {
			f.End()
		}
		if m.Live {
			f.current.Store(true)
		}
		f.report(func(s *Status) {
			if s.Ended = m.Ended; m.Notice != "" {
				s.Notice, s.about = m.Notice, m.About
			}
		})
		if m.Ended != nil {
			return nil
		}
	}
}

func (f *Feed) report(change func(*Status)) {
	f.mu.Lock()
	change(&f.status)
	f.mu.Unlock()
	wake(f.changed)
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Status returns how the feed stands.
func (f *Feed) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

// Wait returns the command that brings the next [Changed]. Run one at a time.
func (f *Feed) Wait() tea.Cmd {
	return func() tea.Msg {
		time.Sleep(frameGap - time.Since(f.told))
		select {
		case <-f.changed:
			f.told = time.Now()
			return Changed{f}
		case <-f.ctx.Done():
			return nil
		}
	}
}

// Send queues input for the task. It reports false, and queues nothing, if the
// task is too far behind in reading.
func (f *Feed) Send(input []byte) bool {
	f.mu.Lock()
	f.status.Notice = "" // whoever types has had time to read it
	f.mu.Unlock()
	return f.outbox.add(input, inputBacklog)
}

// Resize asks for the task's terminal to be resized. The screen follows once
// the supervisor says that it was.
func (f *Feed) Resize(size store.Size) { f.outbox.resize(size) }

// Close leaves the task.
func (f *Feed) Close() { f.stop() }
