package sandbox

import (
	"context"
	"time"
)

// Ping waits until the guest answers.
func (b *Sandbox) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	answer := make(chan error, 1)
	go func() { // it ends with the session
		_, err := b.session.Ping()
		answer <- err
	}()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Lend returns the same sandbox for another caller, whose removal of it does nothing.
func (b *Sandbox) Lend() *Sandbox {
	return &Sandbox{container: b.container, self: b.self, intake: b.intake, session: b.session, removal: func() error { return nil }}
}
