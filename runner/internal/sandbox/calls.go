package sandbox

import (
	"context"
	"syscall"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Run starts the sandbox's command. The connection then carries its streams, as
// [wire.OpStart] describes. A [*wire.RemoteError] says why it cannot be run.
func (b *Sandbox) Run(ctx context.Context, start wire.Start) (*wire.Conn, error) {
	start.Self = b.self
	conn, err := b.call(ctx, wire.OpStart, start)
	if err != nil {
		return nil, err
	}
	var running wire.Running
	if err := conn.Receive(&running); err != nil {
		conn.Close()
		return nil, err
	}
	b.Unwatched = running.Unwatched
	return conn, nil
}

// SetRules replaces the rules that the guest judges execs by.
func (b *Sandbox) SetRules(ctx context.Context, rules wire.Rules) error {
	return b.order(ctx, wire.OpRules, rules)
}

// Signal signals the command's process group.
func (b *Sandbox) Signal(ctx context.Context, signal syscall.Signal) error {
	return b.order(ctx, wire.OpKill, wire.Kill{Signal: unix.SignalName(signal)})
}

// SignalAll signals every process but the guest.
func (b *Sandbox) SignalAll(ctx context.Context, signal syscall.Signal) error {
	return b.order(ctx, wire.OpKill, wire.Kill{Signal: unix.SignalName(signal), All: true})
}

// Tell leaves a line for the task to read.
func (b *Sandbox) Tell(ctx context.Context, line store.Text) error {
	return b.order(ctx, wire.OpTell, line)
}

// Stage returns the stage, as this sandbox's guest tells of it.
func (b *Sandbox) Stage() stage.Stage { return stage.Remote(b.call) }

// Accept waits for a program in the sandbox to call.
func (b *Sandbox) Accept(ctx context.Context) (*wire.Conn, error) {
	stream, err := b.session.AcceptStreamWithContext(ctx)
	if err != nil {
		return nil, err
	}
	return b.intake.Accepted(stream), nil
}

// call begins a call to the guest, which ends with ctx.
func (b *Sandbox) call(ctx context.Context, op wire.Op, request any) (*wire.Conn, error) {
	stream, err := b.session.OpenStream()
	if err != nil {
		return nil, err
	}
	conn := b.intake.Opened(stream)
	conn.CloseWith(ctx)
	if err := conn.Begin(op, request); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (b *Sandbox) order(ctx context.Context, op wire.Op, request any) error {
	conn, err := b.call(ctx, op, request)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Receive(&wire.None{})
}
