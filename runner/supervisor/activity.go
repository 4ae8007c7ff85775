package supervisor

import (
	"runtime/debug"
	"sync"
	"time"
)

// activity counts the work in hand, so that the supervisor can leave when it
// has had none for a while, and can wait for the last of it.
type activity struct {
	// over is closed when it is time to leave.
	over chan struct{}
	end  func()

	idle  time.Duration
	timer *time.Timer
	// shrink hands memory back at a lull. The runtime would keep a large snapshot's for minutes.
	shrink *time.Timer
	// ballast is never touched, so it takes no memory. It spaces out the collections
	// of a small heap, which would otherwise come at every few requests.
	ballast []byte
	mu      sync.Mutex
	none    *sync.Cond
	count   int
}

func newActivity(idle time.Duration) *activity {
	a := &activity{over: make(chan struct{}), idle: idle, ballast: make([]byte, 12<<20)}
	a.end = sync.OnceFunc(func() { close(a.over) })
	a.none = sync.NewCond(&a.mu)
	a.timer = time.AfterFunc(idle, a.end)
	a.shrink = time.AfterFunc(idle, debug.FreeOSMemory)
	return a
}

// stayWhile puts off an idle end for as long as wanted says so. Call it before any work.
func (a *activity) stayWhile(wanted func() bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timer.Stop()
	a.timer = time.AfterFunc(a.idle, func() {
		stay := wanted()
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.count == 0 && stay {
			a.timer.Reset(a.idle)
		} else if a.count == 0 {
			a.end()
		}
	})
}

// spawn does work in a goroutine of its own.
func (a *activity) spawn(work func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count++
	a.timer.Stop()
	go func() {
		work()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.shrink.Reset(2 * time.Second)
		if a.count--; a.count == 0 {
			a.timer.Reset(a.idle)
			a.none.Broadcast()
		}
	}()
}

func (a *activity) wait() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.count > 0 {
		a.none.Wait()
	}
}
