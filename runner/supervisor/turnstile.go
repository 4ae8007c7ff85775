package supervisor

import "context"

// A turnstile lets a task's requests do some costly work one at a time. Those
// whose askers have gone leave the line, so they cannot pile up.
type turnstile chan struct{}

func newTurnstile() turnstile { return make(turnstile, 1) }

func (t turnstile) enter(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turnstile) leave() { <-t }
