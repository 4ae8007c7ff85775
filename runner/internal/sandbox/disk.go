package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A Throttle limits a disk, in bytes a second. Zero means no limit.
type Throttle struct {
	Device      string
	Read, Write int64
}

// SyncedWritesOnly is the caveat on [DiskRateLimit] under cgroup v1.
const SyncedWritesOnly = "this machine has cgroup v1, so the limit on disk writes holds only for direct and synced ones"

// diskOf returns the whole disk that holds dir, as a partition cannot be throttled.
func diskOf(dir string) (string, bool) {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return "", false
	}
	number := uint64(stat.Dev) //nolint:unconvert // it is narrower on macOS
	device, err := filepath.EvalSymlinks(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(number), unix.Minor(number)))
	if _, notPartition := os.Stat(filepath.Join(device, "partition")); notPartition == nil {
		device = filepath.Dir(device)
	}
	return "/dev/" + filepath.Base(device), err == nil
}
