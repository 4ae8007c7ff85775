//go:build linux

package bwrap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
)

// A controller is named as in cgroup v2.
type controller string

const (
	cpu    controller = "cpu"
	memory controller = "memory"
	disk   controller = "io"
)

func controllers() []controller { return []controller{cpu, memory, disk} }

func (c controller) legacyName() string {
	if c == disk {
		return "blkio"
	}
	return string(c)
}

type cgroup struct {
	dir string
	// unified is set under cgroup v2, where one folder serves every controller.
	unified bool
}

type cgroups map[controller]cgroup

// make makes the cgroups, with a sandbox's limits.
func (g cgroups) make(c sandbox.Confinement) error {
	for _, group := range g {
		if err := os.Mkdir(group.dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return errors.Join(g.limitCPUs(c.Limits.CPUs), g.limitMemory(c.Limits.Memory), g.throttle(c.Disk))
}

func (g cgroups) limitCPUs(cpus float64) error {
	const period, least = 100_000, 1000 // microseconds; the period is the kernel's default
	group, ok := g[cpu]
	quota := max(int64(cpus*period), least)
	switch {
	case !ok:
		return nil
	case group.unified:
		return group.set("cpu.max", fmt.Sprint(quota, period))
	}
	// Version 1 refuses a quota that is larger than one further up, which then holds.
	if err := group.set("cpu.cfs_quota_us", fmt.Sprint(quota)); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return nil
}

func (g cgroups) limitMemory(bytes int64) error {
	group, ok := g[memory]
	if !ok {
		return nil
	}
	limit, swap, noSwap := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", fmt.Sprint(bytes)
	if group.unified {
		limit, swap, noSwap = "memory.max", "memory.swap.max", "0"
	}
	if err := group.set(limit, fmt.Sprint(bytes)); err != nil {
		return err
	}
	if err := group.set(swap, noSwap); !errors.Is(err, fs.ErrNotExist) { // a kernel need not count swap
		return err
	}
	return nil
}

func (g cgroups) throttle(t sandbox.Throttle) error {
	group, ok := g[disk]
	if !ok {
		return nil
	}
	number, err := os.ReadFile(filepath.Join("/sys/class/block", filepath.Base(t.Device), "dev"))
	device := strings.TrimSpace(string(number))
	for way, rate := range map[string]int64{"read": t.Read, "write": t.Write} {
		switch {
		case rate == 0 || err != nil:
		case group.unified:
			err = group.set("io.max", fmt.Sprintf("%s %cbps=%d", device, way[0], rate))
		default:
			err = group.set("blkio.throttle."+way+"_bps_device", fmt.Sprint(device, " ", rate))
		}
	}
	return err
}

// doors returns the files by which a thread that is about to exec joins the
// cgroups. Under version 1 it goes alone, which spares a wait for every processor.
func (g cgroups) doors() (files []string) {
	for _, group := range g {
		if group.unified {
			return []string{filepath.Join(group.dir, "cgroup.procs")}
		}
		files = append(files, filepath.Join(group.dir, "tasks"))
	}
	return files
}

// shown puts the cgroups where runtimes such as Go's and Java's look for their limits.
func (g cgroups) shown() (mounts []toolchain.Mount) {
	for c, group := range g {
		if group.unified {
			return []toolchain.Mount{{Source: group.dir, Target: "/sys/fs/cgroup"}}
		}
		mounts = append(mounts, toolchain.Mount{Source: group.dir, Target: "/sys/fs/cgroup/" + c.legacyName()})
	}
	return mounts
}

// memoryUsed leaves out idle page cache, which the kernel gives up before it kills.
func (g cgroups) memoryUsed() (bytes int64, known bool) {
	group, ok := g[memory]
	if !ok {
		return 0, false
	}
	used, idle := "memory.usage_in_bytes", "total_inactive_file"
	if group.unified {
		used, idle = "memory.current", "inactive_file"
	}
	return max(0, group.figure(used, "")-group.figure("memory.stat", idle)), true
}

func (g cgroups) ranOutOfMemory() bool {
	group, ok := g[memory]
	if group.unified {
		return group.figure("memory.events", "oom_kill") > 0
	}
	return ok && group.figure("memory.oom_control", "oom_kill") > 0
}

func (g cgroups) remove() (err error) {
	for _, group := range g {
		err = errors.Join(err, removeCgroup(group.dir))
	}
	return err
}

// removeCgroup waits a little for processes that were killed to leave.
func removeCgroup(dir string) error {
	err := unix.Rmdir(dir)
	for pause := time.Millisecond; errors.Is(err, unix.EBUSY) && pause < 2*time.Second; pause *= 2 {
		time.Sleep(pause)
		err = unix.Rmdir(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &fs.PathError{Op: "remove", Path: dir, Err: err}
	}
	return nil
}

func (c cgroup) set(file, value string) error {
	f, err := os.OpenFile(filepath.Join(c.dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

// figure returns the number after a key or, with no key, the file's first. It is 0 if there is none.
func (c cgroup) figure(file, key string) int64 {
	text, _ := os.ReadFile(filepath.Join(c.dir, file))
	words := append([]string{""}, strings.Fields(string(text))...)
	at := slices.Index(words, key) + 1
	if at == 0 || at == len(words) {
		return 0
	}
	n, _ := strconv.ParseInt(words[at], 10, 64)
	return n
}
