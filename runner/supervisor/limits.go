package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/docker/go-units"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// reserve is the disk space that tasks leave to the journal.
const reserve = 512 << 20

// fitLimits fills in what a policy leaves open, in proportion to the machine.
func fitLimits(set policy.Limits, home string, interactive bool) store.Limits {
	const mebibyte = 1 << 20
	limits := shareOf(sandbox.Machine{CPUs: runtime.NumCPU(), Memory: machineMemory()}, set)
	limits.Disk, limits.Time, limits.Tokens = cmp.Or(set.Disk, max(freeSpace(home)/2/mebibyte, 1)*mebibyte), set.Time, set.Tokens
	if !interactive {
		limits.Time = cmp.Or(set.Time, unattendedTime)
	}
	return limits
}

func freeSpace(dir string) int64 {
	var disk syscall.Statfs_t
	_ = syscall.Statfs(dir, &disk)                // a disk that cannot say counts as full
	return int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // it is narrower on macOS
}

// A meter watches the limits that the engine cannot enforce: time and disk.
type meter struct {
	limits store.Limits
	layers sandbox.Layers
	// idle reports whether the time that has just passed is not the task's to pay for.
	idle        func() bool
	spent, disk atomic.Int64
}

// watch returns the limit that was passed, unless ctx ends first.
func (m *meter) watch(ctx context.Context) (halt, bool) {
	const tick = 100 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	last, lastFree := time.Now(), freeSpace(m.layers.Dir)
	// The stage is measured again after ten times as long as the last walk took,
	// or at once if the disk has lost enough for the limit to be passed.
	walkAt, freeAtWalk := last, lastFree
	for {
		select {
		case <-ctx.Done():
			return halt{}, false
		case <-ticker.C:
		}
		// This clock stands still while the machine sleeps.
		now, free := time.Now(), freeSpace(m.layers.Dir)
		if !m.idle() {
			m.spent.Add(int64(now.Sub(last)))
		}
		before, filling := m.disk.Load(), free < reserve && free < lastFree-1<<20
		if now.After(walkAt) || before+freeAtWalk-free > m.limits.Disk || filling {
			m.disk.Store(m.layers.Size(ctx))
			walkAt, freeAtWalk = now.Add(max(time.Second, 10*time.Since(now))), free
		}
		switch {
		case m.limits.Time > 0 && time.Duration(m.spent.Load()) > m.limits.Time:
			return breach(exitTimeLimit, "time", m.limits.Time.String()), true
		case m.disk.Load() > m.limits.Disk:
			return breach(exitKilled, "disk", units.BytesSize(float64(m.limits.Disk))), true
		// A stage can hide what it takes, so in the end every task is to blame.
		case filling && (m.disk.Load() > before || free < reserve/4):
			return halt{store.Failed, exitKilled, "the disk that holds the journal is nearly full; free some space, and resume the task"}, true
		}
		last = now
		if free >= reserve || free > lastFree {
			lastFree = free
		}
	}
}

func breach(code int, key, limit string) halt {
	return halt{store.Failed, code, store.Text(fmt.Sprintf("it reached its %s limit of %s, which limits.%s in the policy raises", key, limit, key))}
}

// watchTask halts a task at its limits, and posts what it uses.
func (s *supervisor) watchTask(t *live) {
	// A task that works on beside a request is not just waiting.
	const working = 0.1 // CPUs
	var busy atomic.Bool
	m := &meter{limits: t.setup.Limits, layers: t.box.Layers.In(t.sandbox)}
	m.idle = func() bool {
		return s.restsWithChildren(t, t.waiting.Load() > 0 && !busy.Load() || t.freezer.isFrozen())
	}
	t.workers.Go(func() {
		samples := sampler{last: time.Now(), write: func(batch store.Sampled) { report(s.journal.Append(t.id, store.BySupervisor, batch)) }}
		defer samples.close()
		var news usageNews
		// Most commands are over before their figures would be of use.
		select {
		case <-t.running.Done():
		case <-time.After(500 * time.Millisecond):
			t.sandbox.Sample(t.running, func(usage runner.Usage) {
				usage.Task, usage.Disk, usage.Time = t.id, m.disk.Load(), time.Duration(m.spent.Load())
				usage.Calls, usage.Recent = t.steps.latest()
				if t.box.Confinement.Has(sandbox.OwnKernel) {
					usage.Processes = 0 // the engine counts that kernel's own threads
				}
				busy.Store(usage.CPUs > working)
				t.lookout.used(usage)
				t.kin.share.usage.Store(&usage)
				samples.add(time.Now(), usage)
				if usage, due := news.next(usage); due {
					s.board.post(runner.Update{Usage: []runner.Usage{usage}})
				}
			})
		}
	})
	if reason, passed := m.watch(t.running); passed {
		t.halt(reason)
	}
}

// unattendedTime bounds a task that nobody talks to, unless its policy does.
const unattendedTime = 8 * time.Hour
