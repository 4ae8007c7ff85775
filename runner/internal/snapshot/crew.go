package snapshot

import (
	"context"
	"runtime"
	"sync"
)

// A crew shares a recursive job among a bounded number of goroutines, and stops
// at its first error.
type crew struct {
	ctx   context.Context
	fail  context.CancelCauseFunc
	slots chan struct{}
}

// newCrew's caller must call fail, with nil, when the job is over.
func newCrew(ctx context.Context) crew {
	ctx, fail := context.WithCancelCause(ctx)
	// There are more slots than processors, since a folder keeps its slot while
	// it waits for those below it.
	return crew{ctx, fail, make(chan struct{}, min(4*runtime.GOMAXPROCS(0), 32))}
}

// do runs part of the job, at once if no goroutine is free.
func (c crew) do(group *sync.WaitGroup, part func()) {
	select {
	case c.slots <- struct{}{}:
		group.Go(func() {
			part()
			<-c.slots
		})
	default:
		part()
	}
}

func (c crew) stopped() bool { return c.ctx.Err() != nil }
