//go:build linux

package guest

import (
	"sync"
	"time"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A batch is sent this long after its first launch, or once it is this large.
const (
	batchDelay = 500 * time.Millisecond
	batchBytes = 256 << 10
	// launchBytes is how much of one launch's arguments is kept.
	launchBytes = 128 << 10
)

// A launchLog sends the programs that start to the supervisor, in batches.
type launchLog struct {
	mu    sync.Mutex
	to    *wire.Conn
	batch []store.Launch
	bytes int
	timer *time.Timer
}

func (l *launchLog) add(launch store.Launch) {
	const overhead = 50
	l.mu.Lock()
	defer l.mu.Unlock()
	launch.Args = launch.Args.Cut(launchBytes)
	size := 0
	for _, arg := range launch.Args {
		size += len(arg) + 1
	}
	l.batch = append(l.batch, launch)
	if l.bytes += size + len(launch.Program) + len(launch.Dir) + len(launch.Rule) + overhead; l.bytes >= batchBytes {
		l.send()
	} else if l.timer == nil {
		l.timer = time.AfterFunc(batchDelay, l.flush)
	}
}

func (l *launchLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.send()
}

func (l *launchLog) send() {
	if l.timer != nil {
		l.timer.Stop()
	}
	if len(l.batch) > 0 {
		_ = l.to.SendLaunches(l.batch) // fails only once the supervisor is gone
	}
	l.batch, l.bytes, l.timer = nil, 0, nil
}
