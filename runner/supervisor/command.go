package supervisor

import (
	"bytes"
	"context"
	"errors"
	"io"

	"agentgate/runner"
	"agentgate/runner/internal/hostcommand"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// requestCommand asks to run a host command, and runs it if that is approved.
func (s *supervisor) requestCommand(ctx context.Context, r request) (exit wire.Exit, err error) {
	if len(r.Command) == 0 {
		return exit, runner.Invalid.Errorf("request needs a command")
	}
	ruling := r.task.rules().Command(r.Command)
	if matched, ok := r.task.rules().Action(r.Command); ok {
		return s.requestAction(ctx, r, matched, ruling)
	}
	p, err := s.passCommand(ctx, r, store.KindCommand, ruling, func() (store.Request, error) { return s.freezeCommand(ctx, r) })
	if errors.Is(err, store.ErrNotFound) {
		r.say(joinSentences(runner.AsError(err).Message, runner.AsError(err).Hint))
		return wire.Exit{Code: wire.ExitNotFound}, nil
	} else if err != nil {
		return exit, err
	}
	if len(p.Command.Unseen) > 0 {
		r.say("the command does not see staged work: " + listPaths(p.Command.Unseen, p.Command.UnseenMore) + " (unless that was applied while it waited)")
	}
	if p.Decision.Withhold || p.Decision.Reason != "" {
		r.say(news(p))
	}
	exit.Code, err = s.runCommand(ctx, r, p, func(stdout, stderr io.Writer) (int, error) {
		return hostcommand.Run(ctx, *p.Command, r.task.env, stdout, stderr)
	})
	return exit, err
}

func (s *supervisor) freezeCommand(ctx context.Context, r request) (store.Request, error) {
	const named = 20
	t := r.task
	command, err := hostcommand.Resolve(r.Command, string(r.Dir), string(t.setup.Project), t.env)
	if err != nil {
		return store.Request{}, err
	}
	unseen, err := s.stagedPaths(ctx, t)
	if err != nil {
		return store.Request{}, err
	}
	command.Unseen = unseen[:min(len(unseen), named)]
	command.UnseenMore = len(unseen) - len(command.Unseen)
	return store.Request{Command: &command}, nil
}

// stagedPaths lists a live task's undecided work. It only informs, so the task's
// own guest is asked and the task is not paused; files may vanish under the scan.
func (s *supervisor) stagedPaths(ctx context.Context, t *live) (paths []store.Text, err error) {
	const attempts = 3
	if t.unchanged() {
		return nil, nil
	}
	if err := t.listing.enter(ctx); err != nil {
		return nil, err
	}
	defer t.listing.leave()
	h, err := s.history(ctx, t.id)
	if err != nil {
		return nil, err
	}
	work, err := s.work(h, t.sandbox.Stage())
	if err != nil {
		return nil, err
	}
	for range attempts {
		if paths, err = work.Paths(ctx); err == nil {
			break
		}
	}
	return paths, err
}

func (s *supervisor) approveCommand(p store.Proposal, a runner.Approval, decision store.Decision) error {
	if p.Command.Action == nil {
		if err := hostcommand.Unchanged(*p.Command); err != nil {
			return err
		}
	}
	decision.Withhold = a.Withhold
	return s.journal.Append(p.Task, s.operator, decision)
}

// runCommand masks what run prints, passes it on, and records the outcome.
func (s *supervisor) runCommand(ctx context.Context, r request, p store.Proposal, run func(stdout, stderr io.Writer) (int, error)) (int, error) {
	const mostKept = 16 << 20 // of each stream, as it is held in memory
	defer r.task.wait()()
	var kept [2]capture
	var masked [2]io.WriteCloser
	for i, kind := range []wire.Kind{wire.Stdout, wire.Stderr} {
		kept[i].room = min(r.task.policy.Limits().Output, mostKept)
		if !p.Decision.Withhold {
			kept[i].next = r.conn.Writer(kind)
		}
		masked[i] = r.task.masks.Writer(&kept[i])
	}
	code, runErr := run(masked[0], masked[1])
	masked[0].Close()
	masked[1].Close()

	outcome := store.Outcome{Proposal: p.ID, ExitCode: &code, Cut: kept[0].cut || kept[1].cut}
	if runErr != nil {
		outcome.Error, outcome.ExitCode = store.Text(runErr.Error()), nil
	} else if ctx.Err() != nil {
		outcome.Error = "it was ended while it ran, as the program that asked had gone"
	}
	var outErr, errErr error
	outcome.Stdout, outErr = s.keep(kept[0].data)
	outcome.Stderr, errErr = s.keep(kept[1].data)
	return code, errors.Join(runErr, outErr, errErr, s.recordPast(p.Task, outcome))
}

// keep stores data as content. The zero digest stands for none.
func (s *supervisor) keep(data []byte) (digest store.Digest, err error) {
	if len(data) > 0 {
		digest, _, err = s.journal.Put(bytes.NewReader(data))
	}
	return digest, err
}

// A capture keeps the start of a stream, and passes all of it on.
type capture struct {
	next io.Writer
	room int64
	data []byte
	cut  bool
}

func (c *capture) Write(p []byte) (int, error) {
	fits := min(int64(len(p)), c.room-int64(len(c.data)))
	c.data, c.cut = append(c.data, p[:fits]...), c.cut || fits < int64(len(p))
	if c.next == nil {
		return len(p), nil
	}
	return c.next.Write(p)
}
