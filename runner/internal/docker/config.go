package docker

import (
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// A spec is a sandbox's, with what puts it in the engine's terms.
type spec struct{ sandbox.Spec }

// A placement has a sandbox's stage and its other mounts, by the paths that the engine knows them by.
type placement struct {
	overlay
	binds []toolchain.Mount
}

// attachable is what every container's configuration starts from.
func attachable(image string, command []string, labels map[string]string) *container.Config {
	return &container.Config{
		Image:       image,
		Entrypoint:  command,
		Hostname:    sandbox.Hostname,
		WorkingDir:  "/",
		Labels:      labels,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// With network mode "none" alone, the engine spends 100 ms on setting up nothing.
		NetworkDisabled: true,
		// The guest sees the end of its input when the supervisor is gone.
		OpenStdin: true, StdinOnce: true,
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
}

// locked has the locks of every container.
func locked() *container.HostConfig {
	return &container.HostConfig{
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Init:           new(false),
		LogConfig:      container.LogConfig{Type: "none"},
		Resources:      container.Resources{Ulimits: []*container.Ulimit{{Name: "core"}}},
	}
}

func (s spec) config(p sandbox.Program, labels map[string]string) *container.Config {
	config := attachable(s.Image.ID, s.Guest(p), labels)
	config.User = s.User().String()
	return config
}

func (s spec) hostConfig(at placement, podman bool, labels map[string]string) *container.HostConfig {
	config, limits := locked(), s.Confinement.Limits
	config.Runtime = s.Confinement.Runtime
	config.NanoCPUs, config.Memory, config.MemorySwap = int64(limits.CPUs*1e9), limits.Memory, limits.Memory
	if limits.Processes > 0 {
		config.PidsLimit = new(limits.Processes + sandbox.GuestThreads)
	}
	confine(config, s.Confinement)
	config.Mounts, config.Tmpfs = []mount.Mount{at.mount(s.Project, labels)}, s.tmpfs(podman)
	for _, m := range at.binds {
		config.Mounts = append(config.Mounts, bind(m.Source, m.Target))
	}
	for _, m := range config.Mounts {
		delete(config.Tmpfs, m.Target)
	}
	return config
}

// bind is read-only. A mount below it would stay writable, so none comes along.
func bind(source, target string) mount.Mount {
	return mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: true, BindOptions: &mount.BindOptions{NonRecursive: true}}
}

// tmpfs returns the folders that live in memory, and their options.
func (s spec) tmpfs(podman bool) map[string]string {
	folders := map[string]string{}
	scratch, mask := fmt.Sprintf("rw,exec,nosuid,nodev,uid=%d,gid=%d", s.User().UID, s.User().GID), "ro"
	if podman {
		// It would fill each with what it covers, let /run be written, and put its machine's subscription keys there.
		scratch, mask = "rw,exec,nosuid,nodev,notmpcopyup,U", "ro,notmpcopyup"
		folders["/run"], folders["/run/secrets"] = mask, mask
	}
	for _, dir := range s.Scratch() {
		folders[dir] = scratch
	}
	for _, dir := range s.View.MaskFolders {
		folders[dir] = mask
	}
	return folders
}

// An overlay is a stage as the engine mounts it.
type overlay struct {
	layers sandbox.Layers
	// rootless is set for an engine that may not write the kernel's own marks.
	rootless bool
}

// options use redirect_dir, where they may, so that a folder of the snapshot can
// be renamed. The rest are spelled out because a kernel's defaults can be otherwise.
func (o overlay) options() string {
	marks := "redirect_dir=on"
	if o.rootless {
		marks = "userxattr"
	}
	return o.layers.MountOptions() + "," + marks + ",index=off,metacopy=off,nosuid,nodev"
}

// volume names the overlay. Sandboxes on one stage share it, and so share one mount.
func (o overlay) volume() string { return "agentgate-" + store.Sum([]byte(o.options())).Short() }

func (o overlay) mount(target string, labels map[string]string) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: o.volume(), Target: target,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels, DriverConfig: &mount.Driver{
			Name:    "local",
			Options: map[string]string{"type": "overlay", "device": "overlay", "o": o.options()},
		}},
	}
}
