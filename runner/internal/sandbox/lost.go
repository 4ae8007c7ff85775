package sandbox

import (
	"context"
	"errors"
	"syscall"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
)

// ErrNoFreezer is what [Container.Freeze] returns where the engine cannot pause.
var ErrNoFreezer = errors.New("the engine cannot pause a container")

// stopAll stands in for a freezer. A task can undo it, as with a timer that signals.
func (b *Sandbox) stopAll(ctx context.Context, stopped bool) error {
	if stopped {
		return b.SignalAll(ctx, syscall.SIGSTOP)
	}
	return b.SignalAll(ctx, syscall.SIGCONT)
}

// BlameStart says what happened, if a command failed to start because its guest was lost.
func (b *Sandbox) BlameStart(ctx context.Context, err error) error {
	if _, answered := errors.AsType[*wire.RemoteError](err); err == nil || answered || ctx.Err() != nil || !b.session.IsClosed() {
		return err
	}
	switch outOfMemory, lastWords := b.Autopsy(ctx); {
	case outOfMemory:
		return runner.NotStarted.Errorf("the sandbox ran out of memory before its command began").WithHint("limits.memory in the policy raises the limit")
	case lastWords != "":
		return runner.NotStarted.Errorf("the sandbox's guest crashed before its command began: %s", lastWords).WithHint("`agentgate doctor` checks the backend")
	}
	return runner.NotStarted.Errorf("the sandbox was ended from outside as it started, or the engine stopped or was cut off").
		WithHint("`agentgate doctor` checks the engine; then try again")
}

// Blame gives the error of a call to the guest the code [runner.NotStarted] if
// it came of a link that dropped, so that the call is tried again later.
func (b *Sandbox) Blame(ctx context.Context, err error) error {
	if err == nil || !b.session.IsClosed() {
		return err
	}
	if outOfMemory, lastWords := b.Autopsy(ctx); outOfMemory || lastWords != "" {
		return err
	}
	return runner.NotStarted.Errorf("the link to the engine dropped while the stage was in use").WithHint("the stage is kept; its work is offered once the engine is back")
}
