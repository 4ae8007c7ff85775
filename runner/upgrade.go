package runner

import (
	"errors"
	"fmt"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Mismatch explains why a supervisor of another build served this client's last
// call. It is nil if none did.
func (c *Client) Mismatch() *Error { return c.mismatch.Load() }

// meet returns a greeted connection if op may go over it. A supervisor of another
// build is retired if it is idle, and meet then fails with [errRetired]. A busy one
// still takes every call but a new task's, so that its work can be finished.
func (c *Client) meet(conn *connection, op wire.Op) (*connection, error) {
	if c.passive {
		return conn, nil
	}
	ours, theirs := wire.InstalledBuild(), conn.greeting.Build
	if unknown := (store.Digest{}); ours == theirs || ours == unknown || theirs == unknown {
		c.mismatch.Store(nil)
		return conn, nil
	}
	defer conn.Close()
	var work wire.Work
	if err := conn.Begin(wire.OpRetire, wire.None{}); err != nil {
		return nil, err
	} else if err := conn.Receive(&work); err != nil {
		return nil, err
	}
	if work == (wire.Work{}) {
		_, _ = conn.Next() // it answers by exiting
		return nil, errRetired
	}
	mismatch := busyWith(conn.greeting.Version, work)
	if op == wire.OpRun {
		c.mismatch.Store(nil)
		return nil, NotStarted.Errorf("no task can start: %s", mismatch.Message).WithHint("%s", mismatch.Hint)
	}
	c.mismatch.Store(mismatch)
	return c.greet(conn.ctx)
}

var errRetired = errors.New("the supervisor has made way")

func busyWith(version string, work wire.Work) *Error {
	what := "a check or another command"
	if work.Tasks == 1 {
		what = "1 live task"
	} else if work.Tasks > 1 {
		what = fmt.Sprint(work.Tasks, " live tasks")
	}
	which := fmt.Sprintf("is version %s and this program is %s", version, Version())
	if version == Version() {
		which = "is another build of version " + version
	}
	return Failed.Errorf("the supervisor %s, and it is busy with %s", which, what).
		WithHint("it is replaced once that has ended; `agentgate daemon stop` ends it now, and keeps staged work")
}
