package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/store"
)

// A chore is a trial that fills a cache: a project's setup, the warming of Go's
// cache, or the installation of an agent. It holds no credential.
type chore struct {
	*plan
	// title names it to the operator, and hint says what to do if it fails.
	title, hint string
	landing     store.Landing
}

// A choreFailure is the error of a chore whose command failed.
type choreFailure struct {
	error
	ended  store.Ended
	output []byte
}

func (f choreFailure) Unwrap() error { return f.error }

// tellFailure shows the last lines of a chore that failed, if err is that.
func tellFailure(ctx context.Context, err error) error {
	const shown = 20
	if f, failed := errors.AsType[choreFailure](err); failed {
		lines := strings.FieldsFunc(string(f.output), isLineEnd)
		for _, line := range lines[max(len(lines)-shown, 0):] {
			heraldOf(ctx).notice("| " + string(shorten(line, 500)))
		}
		return f.error
	}
	return err
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// newChore plans a command on the engine and image of a plan, in a stage that
// the caller makes. Done discards that.
func (s *supervisor) newChore(like *plan, kind string, rules *policy.Policy, command ...string) (c *chore, done func()) {
	p := &plan{setup: like.setup, policy: rules, env: like.env, engine: like.engine, box: like.box, task: like.task}
	p.setup.Command, p.setup.Dir, p.setup.Terminal, p.setup.Limits.Time = command, p.setup.Project, store.Size{}, time.Hour
	p.box.Name, p.box.Files, p.box.View = kind+"-"+strings.ToLower(rand.Text()[:8]), nil, like.plainView
	p.equipCheck()
	return &chore{plan: p, title: kind}, func() { report(errors.Join(p.broker.Close(), s.discardStage(p.box.Name, p.engine))) }
}

// withProjectGrants adds what the operator has granted the whole project.
func (s *supervisor) withProjectGrants(p *plan) (*policy.Policy, error) {
	rules, err := p.policy.WithAgent(policy.Needs{})
	if err != nil {
		return nil, err
	}
	return rules.WithNetworkGrants(s.grantedRules(&live{id: ^store.TaskID(0), plan: p}, store.KindNetwork))
}

// do runs a chore, and returns the end of its standard output.
func (s *supervisor) do(ctx context.Context, c *chore) ([]byte, error) {
	var stdout, both tail
	progress := heraldOf(ctx).progress
	progress(c.title)
	var denied atomic.Pointer[string]
	c.denied = func(address string) { denied.CompareAndSwap(nil, &address) }
	all := c.masks.Writer(io.MultiWriter(&both, lastLine(func(line string) { progress(c.title + ": " + line) })))
	ended, err := s.trial(ctx, c.plan, c.landing, io.MultiWriter(&stdout, all), all)
	all.Close()
	if err != nil {
		return nil, err
	} else if ended.ExitCode == 0 {
		return stdout.data, nil
	}
	why := cmp.Or(ended.Cause, store.Text(fmt.Sprintf("it exited with %d", ended.ExitCode)))
	failure := runner.NotStarted.Errorf("%s failed: %s", c.title, why).WithHint("%s", c.hint)
	if first := denied.Load(); first != nil {
		failure.Message += ", and was denied " + shorten(*first, 200)
	}
	report(s.journal.Append(c.task, store.BySupervisor, store.Notice{Text: failure.Message}))
	return nil, choreFailure{failure, ended, both.bytes()}
}

// fill runs a chore, and keeps the folders that pick names once it has succeeded.
func (s *supervisor) fill(ctx context.Context, c *chore, label cache.Label, pick func(*sandbox.Sandbox) ([]snapshot.Graft, error)) (kept *cache.Entry, err error) {
	c.harvest = func(box *sandbox.Sandbox) error {
		heraldOf(ctx).progress(c.title + ": keeping what it made")
		folders, err := pick(box)
		if err != nil {
			return err
		}
		d, err := s.draft(ctx, c.plan, box, label, folders)
		if err != nil {
			return fmt.Errorf("after %s, %w", c.title, err)
		}
		kept = s.caches.Commit(ctx, d)
		return nil
	}
	_, err = s.do(ctx, c)
	return kept, err
}

// lastLine is a writer that reports the last line of each write.
type lastLine func(string)

func (report lastLine) Write(p []byte) (int, error) {
	if text := bytes.TrimSpace(p); len(text) > 0 {
		report(string(shorten(string(text[bytes.LastIndexFunc(text, isLineEnd)+1:]), 120)))
	}
	return len(p), nil
}
