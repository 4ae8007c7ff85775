package docker

import (
	"context"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/blkiodev"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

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
	offers := func(feature string) bool {
		return slices.ContainsFunc(info.SecurityOptions, func(have string) bool { return strings.HasPrefix(have, "name="+feature) })
	}
	for lock, has := range map[sandbox.Lock]bool{
		sandbox.SyscallFilter: offers("seccomp"), sandbox.Seccomp: offers("seccomp"), sandbox.AppArmor: offers("apparmor"), sandbox.SELinux: offers("selinux"),
	} {
		if !has {
			s.Lacks[lock] = "it is not turned on in the engine"
		}
	}
	for lock, has := range map[sandbox.Lock]bool{
		sandbox.CPULimit: info.CPUCfsQuota, sandbox.MemoryLimit: info.MemoryLimit, sandbox.ProcessLimit: info.PidsLimit, sandbox.DiskRateLimit: true,
	} {
		if !has || info.CgroupDriver == "none" {
			s.Lacks[lock] = "the engine has no cgroup for that"
		}
	}
	if info.CgroupVersion != "2" {
		s.Caveats[sandbox.DiskRateLimit] = sandbox.SyncedWritesOnly
	}
	return s, underRuntime(&s, info, backend)
}

// describe asks once, as the engine runs several programs to answer.
func (e *Engine) describe(ctx context.Context) (*system.Info, error) {
	if info := e.info.Load(); info != nil {
		return info, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := e.api.Info(ctx)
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
