package docker

import (
	"context"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/blkiodev"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
)

// Enforces states what a sandbox on this engine has, under a backend's runtime.
func (e *Engine) Enforces(ctx context.Context, backend string) (sandbox.Statement, error) {
	info, err := e.describe(ctx)
	if err == nil && backend != sandbox.Docker && runtimeOf(info, backend) == "" {
		e.info.Store(nil) // an engine gains a runtime without a restart
		info, err = e.describe(ctx)
	}
	if err != nil {
		return sandbox.Statement{}, err
	}
	s := sandbox.Statement{Maker: "the Docker engine at " + e.endpoint, Lacks: map[sandbox.Lock]string{}, Caveats: map[sandbox.Lock]string{}}
	for lock, has := range map[sandbox.Lock]bool{
		sandbox.SyscallFilter: offers(info, "seccomp"), sandbox.Seccomp: offers(info, "seccomp"),
		sandbox.AppArmor: offers(info, "apparmor"), sandbox.SELinux: offers(info, "selinux"),
	} {
		if !has {
			s.Lacks[lock] = "it is not turned on in the engine"
		}
	}
	for lock, has := range map[sandbox.Lock]bool{
		sandbox.CPULimit: info.CPUCfsQuota, sandbox.MemoryLimit: info.MemoryLimit, sandbox.ProcessLimit: info.PidsLimit, sandbox.DiskRateLimit: true,
	} {
		if !has || !hasCgroups(info) {
			s.Lacks[lock] = "the engine has no cgroup for that"
		}
	}
	if info.CgroupVersion != "2" {
		s.Caveats[sandbox.DiskRateLimit] = sandbox.SyncedWritesOnly
	}
	if notice := e.line.route.Load().exposure(); notice != "" {
		s.Notices = []string{notice}
	}
	if shares, err := e.Shares(ctx); err != nil {
		return s, err
	} else if !shares {
		s.Machine, s.User = sandbox.Machine{CPUs: info.NCPU, Memory: info.MemTotal}, userOn(info)
		s.Lacks[sandbox.DiskRateLimit] = "the stage is on a disk of the engine's"
	}
	return s, underRuntime(&s, info, backend)
}

// needsOurFilter reports whether the guest has to make good the lock [sandbox.SyscallFilter].
// Podman's profile lets a task make user namespaces. A Docker engine offers seccomp
// whatever profile it was set up with, even "unconfined", unless a policy's replaces that.
func needsOurFilter(info *system.Info, podman bool, c sandbox.Confinement) bool {
	dockers := slices.ContainsFunc(info.SecurityOptions, func(have string) bool {
		return have == "name=seccomp,profile=default" || have == "name=seccomp,profile=builtin"
	})
	return c.Has(sandbox.SyscallFilter) && (podman || !dockers && c.Profiles.Seccomp == "")
}

// droppedThrottle refuses a container that was made without its limit on disk I/O.
// An engine says that it cannot enforce one only then, and only as a warning.
func droppedThrottle(endpoint string, warnings []string) error {
	for _, warning := range warnings {
		if strings.Contains(warning, "Block I/O") {
			return runner.NotStarted.Errorf("the policy asks for a limit on disk I/O, which the Docker engine at %s does not enforce: %s", endpoint, warning).
				WithHint("choose another --backend, or take limits.disk_read and limits.disk_write out of the policy")
		}
	}
	return nil
}

// hasCgroups does not take the engine's word, as rootless Podman claims limits that it ignores.
func hasCgroups(info *system.Info) bool {
	return info.CgroupDriver != "none" && (!offers(info, "rootless") || info.CgroupVersion == "2" && info.CgroupDriver == "systemd")
}

// userOn returns who tasks run as. An engine that remaps users has only so many.
func userOn(info *system.Info) sandbox.User {
	const most, spare = 65535, 65532
	user := sandbox.TaskUser()
	if remapped(info) && max(user.UID, user.GID) > most {
		return sandbox.User{UID: spare, GID: spare}
	}
	return user
}

// describe asks once, as the engine runs several programs to answer.
func (e *Engine) describe(ctx context.Context) (*system.Info, error) {
	if info := e.info.Load(); info != nil {
		return info, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ask := e.api.Info
	if e.podman {
		ask = e.podmanInfo
	}
	info, err := ask(ctx)
	if err != nil {
		return nil, e.explain(err)
	}
	e.info.Store(&info)
	return &info, nil
}

// confine adds what a policy asks for beyond the locks of every sandbox.
func confine(host *container.HostConfig, c sandbox.Confinement) {
	if c.Profiles.Seccomp != "" {
		host.SecurityOpt = append(host.SecurityOpt, "seccomp="+c.Profiles.Seccomp)
	}
	if c.Profiles.AppArmor != "" {
		host.SecurityOpt = append(host.SecurityOpt, "apparmor="+c.Profiles.AppArmor)
	}
	for _, label := range c.Profiles.SELinux {
		host.SecurityOpt = append(host.SecurityOpt, "label="+label)
	}
	if c.Disk.Read > 0 {
		host.BlkioDeviceReadBps = []*blkiodev.ThrottleDevice{{Path: c.Disk.Device, Rate: uint64(c.Disk.Read)}}
	}
	if c.Disk.Write > 0 {
		host.BlkioDeviceWriteBps = []*blkiodev.ThrottleDevice{{Path: c.Disk.Device, Rate: uint64(c.Disk.Write)}}
	}
}
