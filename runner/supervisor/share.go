package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/go-units"

	"agentgate/runner"
	"agentgate/store"
)

// A share is a live task's part in the limits of its ancestors. The engine bounds
// each sandbox alone, so the sums are watched here.
type share struct {
	// usage is the last sample, and nil before the first.
	usage atomic.Pointer[runner.Usage]
	// idle is set while the task's clock stands still.
	idle atomic.Bool
	// failed lets only the first failure to cut its CPUs be told.
	failed sync.Once

	mu sync.Mutex
	// cpus is what the sandbox has been cut to, or zero.
	cpus float64
	// left holds the size of each ended descendant's stage.
	left map[store.TaskID]int64
}

func (t *live) usage() runner.Usage { return *cmp.Or(t.kin.share.usage.Load(), new(runner.Usage)) }

// restsWithChildren takes whether a task only waits, and reports whether its clock
// stands still: it runs for as long as that of any descendant does.
func (s *supervisor) restsWithChildren(t *live, waits bool) bool {
	t.kin.share.idle.Store(waits)
	return waits && !slices.ContainsFunc(s.descendants(t), func(d *live) bool { return !d.kin.share.idle.Load() })
}

// shareLimits holds a child within the limits of its ancestors, until its command ends.
func (s *supervisor) shareLimits(t *live) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		for _, member := range s.lineage(t) {
			s.shareCPUs(member)
			if member != t {
				s.keepWithin(member)
			}
		}
		select {
		case <-t.running.Done():
			return
		case <-ticker.C:
		}
	}
}

// leaveShare gives back the CPUs of a child whose command has ended. Its stage
// counts for as long as it is kept.
func (s *supervisor) leaveShare(t *live) {
	size := t.box.Layers.In(t.sandbox).Size(s.life)
	for _, ancestor := range s.lineage(t)[1:] {
		share := &ancestor.kin.share
		share.mu.Lock()
		if share.left == nil {
			share.left = map[store.TaskID]int64{}
		}
		share.left[t.id] = size
		share.mu.Unlock()
		s.shareCPUs(ancestor)
	}
}

// working returns those of a task's descendants that have not been told to end.
func (s *supervisor) working(t *live) []*live {
	return slices.DeleteFunc(s.descendants(t), func(d *live) bool { return d.halted.Err() != nil || d.running.Err() != nil })
}

// shareCPUs cuts a sandbox to an equal part of its own limit and each ancestor's,
// among the tasks under that limit that are busy.
func (s *supervisor) shareCPUs(t *live) {
	const least, busy = 0.01, 0.02
	select {
	case <-t.launched:
	default:
		return
	}
	share := &t.kin.share
	share.mu.Lock()
	defer share.mu.Unlock()
	cpus := t.setup.Limits.CPUs
	for _, head := range s.lineage(t) {
		sharers := 1.0
		for _, other := range append(s.working(head), head) {
			if usage := other.kin.share.usage.Load(); other != t && (usage == nil || usage.CPUs > busy) {
				sharers++
			}
		}
		cpus = max(least, min(cpus, head.setup.Limits.CPUs/sharers))
	}
	enforced := t.box.Confinement.Limits.CPUs > 0
	if cpus == cmp.Or(share.cpus, t.setup.Limits.CPUs) || !enforced || t.streams == nil || t.running.Err() != nil {
		return
	}
	if err := t.sandbox.LimitCPUs(t.running, cpus); err == nil {
		share.cpus = cpus
	} else if t.running.Err() == nil { // the next round tries again
		share.failed.Do(func() {
			notice := store.Notice{Text: store.Text(fmt.Sprintf("the engine did not change the CPU limit of %s, so its family may use more: %v", t.id, err))}
			report(s.journal.Append(t.id, store.BySupervisor, notice))
			t.notify("%s", notice.Text)
		})
	}
}

// usedBy sums what a task and its descendants use of memory, processes and disk.
func (s *supervisor) usedBy(t *live) runner.Usage {
	sum, working := t.usage(), s.working(t)
	for _, d := range working {
		usage := d.usage()
		sum.Memory, sum.Processes, sum.Disk = sum.Memory+usage.Memory, sum.Processes+usage.Processes, sum.Disk+usage.Disk
	}
	share := &t.kin.share
	share.mu.Lock()
	defer share.mu.Unlock()
	for id, size := range share.left {
		if !s.layers(id.String(), nil).Exist() || slices.ContainsFunc(working, func(d *live) bool { return d.id == id }) {
			delete(share.left, id)
		} else {
			sum.Disk += size
		}
	}
	return sum
}

// keepWithin ends the descendant that uses most of a limit that a task and its
// descendants have passed together.
func (s *supervisor) keepWithin(t *live) {
	defer s.sharing.lock(t.id)() // or each child's watcher would end one
	limits, sum := t.setup.Limits, s.usedBy(t)
	for _, limit := range []struct {
		key, text string
		most      int64
		of        func(runner.Usage) int64
	}{
		{"memory", units.BytesSize(float64(limits.Memory)), limits.Memory, func(u runner.Usage) int64 { return u.Memory }},
		{"processes", fmt.Sprint(limits.Processes), limits.Processes, func(u runner.Usage) int64 { return u.Processes }},
		{"disk", units.BytesSize(float64(limits.Disk)), limits.Disk, func(u runner.Usage) int64 { return u.Disk }},
	} {
		if working := s.working(t); limit.of(sum) > limit.most && len(working) > 0 {
			largest := slices.MaxFunc(working, func(a, b *live) int { return cmp.Compare(limit.of(a.usage()), limit.of(b.usage())) })
			largest.halt(halt{store.Failed, exitKilled, store.Text(fmt.Sprintf(
				"%s and its children together passed its %s limit of %s, which limits.%[2]s in the policy raises", t.id, limit.key, limit.text))})
			return
		}
	}
}
