//go:build linux

package guest

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A stopper pauses a task where the engine has no freezer. It stops parents
// before their children and continues them after, so that a shell never finds
// its job stopped. What the task had stopped itself stays so.
type stopper struct {
	mu      sync.Mutex
	stopped []int
}

func (s *stopper) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[int]bool{0: true, 1: true}
	// A task that forks without end, or that waits where no signal reaches it, is not waited for.
	deadline := time.Now().Add(2 * time.Second)
	for {
		all, late := processes(), time.Now().After(deadline)
		var generation []int
		for pid, p := range all {
			if _, known := all[p.parent]; !seen[pid] && (seen[p.parent] || !known || late) {
				generation = append(generation, pid)
			}
		}
		for _, pid := range generation {
			if seen[pid] = true; !all[pid].still && syscall.Kill(pid, syscall.SIGSTOP) == nil {
				s.stopped = append(s.stopped, pid)
			}
		}
		if len(generation) == 0 || late {
			return
		}
		for patience := time.Now().Add(200 * time.Millisecond); time.Now().Before(patience) && slices.ContainsFunc(generation, isMoving); {
			time.Sleep(time.Millisecond)
		}
	}
}

func (s *stopper) goOn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pid := range slices.Backward(s.stopped) {
		_ = syscall.Kill(pid, syscall.SIGCONT) // it may have been killed
	}
	s.stopped = nil
}

type process struct {
	parent int
	// still is set if it is stopped or has ended.
	still bool
}

func processes() map[int]process {
	all := map[int]process{}
	entries, _ := os.ReadDir("/proc") // every sandbox has it
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all[pid] = readProcess(pid)
		}
	}
	return all
}

func readProcess(pid int) process {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // one that has ended has none
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 {
		return process{still: true}
	}
	parent, _ := strconv.Atoi(fields[1])
	return process{parent, fields[0] == "T" || fields[0] == "Z"}
}

func isMoving(pid int) bool { return !readProcess(pid).still }
