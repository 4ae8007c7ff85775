package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/runner/internal/feed"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A live task is one that has a sandbox, or is about to.
type live struct {
	id store.TaskID
	*plan
	start wire.Start
	// news is what a resumed task is told before its command starts.
	news []store.Text

	// restore, if set, fills the sandbox before its command starts.
	restore func(context.Context) error

	// launched is closed once sandbox and streams are set, or never will be.
	launched chan struct{}
	sandbox  *sandbox.Sandbox
	streams  *wire.Conn
	feed     *feed.Feed
	recorder *feed.Recorder

	// running ends when the command does, and so do its requests and watchers.
	running context.Context
	exited  func()
	workers sync.WaitGroup
	// done is closed once the task's end is recorded.
	done chan struct{}

	// halted is done once the task is to be ended, with a halt as its cause.
	halted context.Context
	halt   context.CancelCauseFunc

	// read is set once the stage has been proposed from or refreshed. After that
	// even an empty upper layer can hold a change, such as a file taken back.
	read atomic.Bool
	// waiting counts what waits for the operator, a host command or a slow reader.
	waiting atomic.Int64
	// actions counts those that are asked for or running.
	actions atomic.Int64

	freezer          freezer
	quota, execQuota quota
	judge            judge
	lookout          lookout
	tools            toolbox
	steps            steps
	model            modelWatch
	talk             talk
	followers        followers
	network          *network
	goUse            goUse
	kin              kinship
	// pushing keeps older rules from overtaking newer ones on their way to the guest.
	pushing sync.Mutex
	// judging keeps a flood of execs to one core, and listing one of requests to one list of the stage.
	judging, listing turnstile
}

func (s *supervisor) newLive(id store.TaskID, p *plan, start wire.Start) *live {
	t := &live{id: id, plan: p, start: start, launched: make(chan struct{}), done: make(chan struct{}), feed: feed.New(start.Terminal)}
	t.judge.rules, t.judge.room = p.policy, p.policy.Limits().Output
	t.judge.used, t.judge.approvals = map[string]bool{}, map[string]approvedExec{}
	t.judging, t.listing = newTurnstile(), newTurnstile()
	t.lookout.begin(p)
	t.talk.changed = make(chan struct{}, 1)
	t.talk.open(*cmp.Or(p.opening, new(p.firstOpening())))
	t.running, t.exited = context.WithCancel(context.Background())
	t.halted, t.halt = context.WithCancelCause(context.Background())
	t.recorder = feed.NewRecorder(p.policy.Limits().Output, func(output store.Output) { t.record(s.journal, output) })
	t.recorder.Mask(p.masks)
	return t
}

// record journals what the task did, or else ends the task.
func (t *live) record(journal *store.Journal, event store.Event) {
	if err := journal.Append(t.id, store.ByTask, event); err != nil {
		t.halt(halt{store.Failed, exitKilled, store.Text(fmt.Sprintf("what it did could not be recorded: %v", err))})
	}
}

func (t *live) launch(ctx context.Context) (err error) {
	defer close(t.launched)
	if t.sandbox, err = t.engine.Start(ctx, t.box); err != nil {
		return err
	}
	defer func() { err = t.sandbox.BlameStart(ctx, err) }()
	crash.At("sandbox-started")
	if t.restore != nil {
		if err := t.restore(ctx); err != nil {
			return err
		}
	}
	for _, line := range t.news {
		if err := t.sandbox.Tell(ctx, line); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	t.streams, err = t.sandbox.Run(t.running, t.start)
	return err
}

// wait stops the task's clock, until the returned function is called, for as
// long as the task does no work meanwhile.
func (t *live) wait() (done func()) {
	t.waiting.Add(1)
	return func() { t.waiting.Add(-1) }
}

// unchanged reports, without asking a guest, that the task has nothing to propose.
func (t *live) unchanged() bool { return !t.read.Load() && t.box.Layers.Untouched() }

// liveTask returns a task whose command has started, or nil.
func (s *supervisor) liveTask(id store.TaskID) *live {
	s.mu.Lock()
	t := s.live[id]
	s.mu.Unlock()
	if t == nil {
		return nil
	}
	if <-t.launched; t.streams == nil {
		return nil
	}
	return t
}

// requireLive is liveTask with an error in place of nil.
func (s *supervisor) requireLive(ctx context.Context, id store.TaskID) (*live, error) {
	if t := s.liveTask(id); t != nil {
		return t, nil
	}
	if _, err := s.journal.Task(ctx, id.String()); err != nil {
		return nil, err
	}
	return nil, runner.Failed.Errorf("%s has ended", id).WithHint("`agentgate resume %s` runs it again", id)
}

// retire forgets a task, and lets go of those who wait for it.
func (s *supervisor) retire(t *live) {
	s.mu.Lock()
	delete(s.live, t.id)
	s.mu.Unlock()
	select {
	case <-t.launched:
	default:
		close(t.launched)
	}
	t.exited()
	t.halt(nil)
	close(t.done)
}

// supervise serves a task from the start of its command to its end.
func (s *supervisor) supervise(t *live) {
	endChildren := s.leadFamily(t)
	t.workers.Go(func() { s.acceptRequests(t) })
	t.workers.Go(func() { s.watchTask(t) })
	t.workers.Go(func() { s.watchAnomalies(t) })
	t.workers.Go(t.obeyHalt)
	t.workers.Go(func() { s.keepState(t) })
	t.workers.Go(func() { s.converse(t) })
	exit, err := t.streams.Output(output{t, store.Stdout}, output{t, store.Stderr}, func(batch []store.Launch) { s.recordLaunches(t, batch) })
	t.exited()
	t.network.close()
	t.workers.Wait()
	endChildren()
	t.tools.close()
	t.freezer.retire(t.sandbox)
	s.closeTalk(t, exit, err)
	s.end(t, t.ending(exit, err))
}

// output is one of a task's streams.
type output struct {
	task   *live
	stream store.Stream
}

func (o output) Write(p []byte) (int, error) {
	o.task.talk.saw(p)
	o.task.emit(store.Chunk{Stream: o.stream, Data: append([]byte(nil), p...)})
	defer o.task.wait()()
	o.task.feed.WaitForRoom()
	return len(p), nil
}

func (t *live) emit(chunk store.Chunk) {
	chunk.Time = time.Now()
	t.recorder.Add(chunk)
	if m, ok := feed.Message(chunk); ok {
		t.feed.Publish(m)
	}
}

// notify shows a line to the clients that are joined to a task, or to an ancestor of it.
func (t *live) notify(format string, args ...any) {
	t.publishNotice(0, fmt.Sprintf(format, args...))
}

// notifyOf is [live.notify] for a line that begins with a proposal, and holds until that is decided.
func (t *live) notifyOf(id store.ProposalID, news string, title store.Text) {
	t.publishNotice(id, fmt.Sprintf("%s %s: %s", id, news, title))
}

func (t *live) publishNotice(about store.ProposalID, line string) {
	t.feed.Publish(runner.Message{Notice: store.Text(line), About: about})
	for _, above := range t.kin.feeds {
		above.Publish(runner.Message{Notice: store.Text(fmt.Sprintf("child %s: %s", t.id, line)), About: about})
	}
}

// tell leaves a line for a task, if it is live. It does not wait, as the task may be paused.
func (s *supervisor) tell(id store.TaskID, line store.Text) {
	s.activity.spawn(func() {
		if t := s.liveTask(id); t != nil {
			_ = t.sandbox.Tell(t.running, line) // the task may end first
		}
	})
}
