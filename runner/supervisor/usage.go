package supervisor

import (
	"agentgate/runner"
	"agentgate/store"
)

// mostSkipped bounds how many readings behind a console's meters can be.
const mostSkipped = 14

// usageNews picks the readings of one task that are worth waking a console for.
type usageNews struct {
	sent    runner.Usage
	skipped int
}

// next skips a reading if the task's clock has stood still, and it is like the last that was sent.
func (n *usageNews) next(u runner.Usage) (_ runner.Usage, due bool) {
	was := n.sent
	same := u.Task == was.Task && u.Time == was.Time && u.Processes == was.Processes && u.Calls == was.Calls && u.Traffic == was.Traffic
	if same && n.skipped < mostSkipped && alike(sampleOf(was), sampleOf(u)) {
		n.skipped++
		return u, false
	}
	u.Skipped = n.skipped
	*n = usageNews{sent: u}
	return u, true
}

func sampleOf(u runner.Usage) store.Sample {
	return store.Sample{CPUs: u.CPUs, Memory: u.Memory, Processes: u.Processes, Disk: u.Disk, Traffic: u.Traffic}
}

// latestUsage returns the last reading of each live task that has one.
func (s *supervisor) latestUsage() (all []runner.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range inOrder(s.live) {
		if usage := t.kin.share.usage.Load(); usage != nil {
			all = append(all, *usage)
		}
	}
	return all
}
