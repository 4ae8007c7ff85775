//go:build linux

package bwrap

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"agentgate/runner"
)

// Sample reports what the host's /proc says of the sandbox's processes.
func (b *box) Sample(ctx context.Context, report func(runner.Usage)) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var spentBefore time.Duration
	for before := (time.Time{}); ; {
		usage, spent := b.measure()
		now := time.Now()
		if !before.IsZero() && spent > spentBefore {
			usage.CPUs = float64(spent-spentBefore) / float64(now.Sub(before))
		}
		before, spentBefore = now, spent
		report(usage)
		select {
		case <-ctx.Done():
			return
		case <-b.ended:
			return
		case <-ticker.C:
		}
	}
}

// measure also returns the processor time so far, with that of the children that have been reaped.
func (b *box) measure() (usage runner.Usage, spent time.Duration) {
	const userTime, childSystemTime, tick = 11, 14, 10 * time.Millisecond
	const resident, shared = 1, 2
	walk(b.guest.Pid, func(t thread) {
		if t.pid != b.guest.Pid {
			usage.Processes++
		}
		if t.tid != t.pid {
			return
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", t.pid)) // a thread's has only its own time
		if fields := statFields(stat); len(fields) > childSystemTime {
			for _, ticks := range fields[userTime : childSystemTime+1] {
				spent += time.Duration(number(ticks)) * tick
			}
		}
		if pages := strings.Fields(string(t.read("statm"))); len(pages) > shared {
			usage.Memory += int64(number(pages[resident])-number(pages[shared])) * int64(os.Getpagesize())
		}
	})
	if exact, known := b.groups.memoryUsed(); known {
		usage.Memory = exact
	}
	return usage, spent
}
