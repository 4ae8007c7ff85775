package snapshot

import (
	"context"
	"time"
)

// File times come from a clock that moves in ticks, so an edit in the same tick
// as the last can leave a stamp as it was. Git calls such a file racy. Here a
// scan waits for the tick to end before anything is read: an edit before that
// is in the copy, and an edit after it changes the stamp.

// settlesAt returns the time from which an edit can no longer leave this ctime.
// A round one betrays a file system that keeps coarser times than the clock's.
func settlesAt(ctime int64) int64 {
	switch {
	case ctime%int64(time.Second) == 0:
		return ctime + int64(2*time.Second)
	case ctime%int64(10*time.Millisecond) == 0:
		return ctime + int64(10*time.Millisecond)
	}
	return ctime + 1
}

// waitUntil ends after a few seconds even if the clock has been set back.
func waitUntil(ctx context.Context, settled int64) error {
	for start := time.Now(); fileClock() < settled && time.Since(start) < 3*time.Second && ctx.Err() == nil; {
		time.Sleep(500 * time.Microsecond)
	}
	return context.Cause(ctx)
}
