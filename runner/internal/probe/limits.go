//go:build linux

package probe

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
)

func tryLimits(locks []string, report reporter) {
	tries := map[sandbox.Lock]func() (bool, string){
		sandbox.Seccomp: tryProfile, sandbox.DiskRateLimit: tryDisk, sandbox.CPULimit: tryCPU,
		sandbox.ProcessLimit: tryProcesses, sandbox.MemoryLimit: tryMemory,
	}
	for _, l := range limits() {
		if slices.Contains(locks, string(l.lock)) {
			report(l.lock, tries[l.lock])
		}
	}
}

func tryProfile() (bool, string) {
	_, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return err != nil, "a call that a profile forbids: " + outcome(err)
}

func tryDisk() (bool, string) {
	const size = writeRate * 3 / 4
	aligned, err := unix.Mmap(-1, 0, size, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return false, outcome(err)
	}
	f, err := os.OpenFile("written", os.O_WRONLY|os.O_CREATE|unix.O_DIRECT, 0o600)
	if err != nil {
		return false, "opening a file for direct writes: " + outcome(err)
	}
	defer f.Close()
	began := time.Now()
	for part := range slices.Chunk(aligned, 64<<10) {
		if _, err := f.Write(part); errors.Join(err, f.Sync()) != nil {
			return false, "a file in the stage cannot be written and synced"
		}
	}
	rate := size / time.Since(began).Seconds()
	return rate < 2*writeRate, fmt.Sprintf("limited to %d MiB/s, it wrote %.1f", writeRate>>20, rate/(1<<20))
}

// tryCPU adds up the time in which its threads saw the clock run, as gVisor's
// own account includes the time that they were held back.
func tryCPU() (bool, string) {
	const spin, slack, heldBack = 800 * time.Millisecond, 1.6, time.Millisecond
	began := time.Now()
	var spinning sync.WaitGroup
	var spent atomic.Int64
	for range 2 {
		spinning.Go(func() {
			for last, now := time.Since(began), time.Duration(0); now < spin; last = now {
				if now = time.Since(began); now-last < heldBack {
					spent.Add(int64(now - last))
				}
			}
		})
	}
	spinning.Wait()
	used := float64(spent.Load()) / float64(time.Since(began))
	return used < slack*cpus, fmt.Sprintf("limited to %v CPUs, two busy threads used %.2f", cpus, used)
}

// tryProcesses starts processes that end at once, and count until they are reaped.
func tryProcesses() (bool, string) {
	const most = processes + sandbox.GuestThreads
	children := make([]int, 0, most+1)
	var refusal syscall.Errno
	for refusal == 0 && len(children) <= most {
		var pid uintptr
		if pid, refusal = forkAndExit(); refusal == 0 {
			children = append(children, int(pid))
		}
	}
	for _, pid := range children {
		_, _ = syscall.Wait4(pid, nil, 0, nil) // the guest reaps any that is missed
	}
	if refusal != syscall.EAGAIN {
		return false, fmt.Sprintf("limited to %d, it started %d", processes, len(children))
	}
	return true, fmt.Sprintf("limited to %d, it could start %d more", processes, len(children))
}

// forkAndExit runs none of Go's runtime in the child, which has lost its other threads.
//
//go:nosplit
//go:norace
func forkAndExit() (uintptr, syscall.Errno) {
	pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
	if errno == 0 && pid == 0 {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
	return pid, errno
}

// tryMemory returns only if the limit does not hold.
func tryMemory() (bool, string) {
	taken, err := unix.Mmap(-1, 0, 2*memory, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return false, "mapping memory: " + outcome(err)
	}
	for page := range slices.Chunk(taken, os.Getpagesize()) {
		page[0] = 1
	}
	return false, fmt.Sprintf("limited to %d MiB, it filled %d", memory>>20, len(taken)>>20)
}
