package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/blkiodev"
	"github.com/docker/docker/api/types/container"
	"golang.org/x/sys/unix"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/store"
)

// A Confinement is what a policy adds to the locks of every sandbox, in the
// form that one engine takes it.
type Confinement struct {
	// Notices say which limits this machine cannot enforce.
	Notices []string

	options     []string
	read, write []*blkiodev.ThrottleDevice
	locks       []string
}

// Confine works out a policy's profiles, and its limits on the I/O of the disk
// that holds dir. It refuses a profile that the engine would silently ignore.
func (e *Engine) Confine(ctx context.Context, profiles policy.Profiles, limits policy.Limits, dir string) (c Confinement, err error) {
	if profiles.Seccomp == "" && profiles.AppArmor == "" && len(profiles.SELinux) == 0 && limits.DiskRead == 0 && limits.DiskWrite == 0 {
		return c, nil
	}
	info, err := e.api.Info(ctx)
	if err != nil {
		return c, e.explain(err)
	}
	var missing string
	add := func(feature, option, lock string) {
		if !slices.ContainsFunc(info.SecurityOptions, func(have string) bool { return strings.HasPrefix(have, "name="+feature) }) {
			missing = feature
		}
		c.options, c.locks = append(c.options, option), append(c.locks, feature+"="+lock)
	}
	if profiles.Seccomp != "" {
		add("seccomp", "seccomp="+profiles.Seccomp, store.Sum([]byte(profiles.Seccomp)).String())
	}
	if profiles.AppArmor != "" {
		add("apparmor", "apparmor="+profiles.AppArmor, profiles.AppArmor)
	}
	for _, label := range profiles.SELinux {
		add("selinux", "label="+label, label)
	}
	if missing != "" {
		return c, runner.NotStarted.Errorf("the policy asks for %s, which the Docker engine at %s does not enforce", missing, e.Endpoint).
			WithHint("turn it on in the engine, or take it out of the policy")
	}
	c.throttle(limits, dir, info.CgroupVersion)
	return c, nil
}

func (c *Confinement) throttle(limits policy.Limits, dir, cgroupVersion string) {
	if limits.DiskRead == 0 && limits.DiskWrite == 0 {
		return
	}
	disk, ok := diskOf(dir)
	if !ok {
		c.Notices = append(c.Notices, "the limits on disk I/O are not enforced: "+dir+" is not on one block device")
		return
	}
	if limits.DiskRead > 0 {
		c.read = []*blkiodev.ThrottleDevice{{Path: disk, Rate: uint64(limits.DiskRead)}}
		c.locks = append(c.locks, fmt.Sprintf("disk-read=%d", limits.DiskRead))
	}
	if limits.DiskWrite > 0 {
		c.write = []*blkiodev.ThrottleDevice{{Path: disk, Rate: uint64(limits.DiskWrite)}}
		c.locks = append(c.locks, fmt.Sprintf("disk-write=%d", limits.DiskWrite))
		if cgroupVersion != "2" {
			c.Notices = append(c.Notices, "this machine has cgroup v1, so the limit on disk writes holds only for direct and synced ones")
		}
	}
}

// diskOf returns the whole disk that holds dir, as a partition cannot be throttled.
func diskOf(dir string) (string, bool) {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return "", false
	}
	device, err := filepath.EvalSymlinks(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
	if _, notPartition := os.Stat(filepath.Join(device, "partition")); notPartition == nil {
		device = filepath.Dir(device)
	}
	return "/dev/" + filepath.Base(device), err == nil
}

func (c Confinement) apply(host *container.HostConfig) {
	host.SecurityOpt = append(host.SecurityOpt, c.options...)
	host.BlkioDeviceReadBps, host.BlkioDeviceWriteBps = c.read, c.write
}
