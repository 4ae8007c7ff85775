package docker

import (
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A spec is a sandbox's, with what puts it in the engine's terms.
type spec struct{ sandbox.Spec }

func (s spec) config(p sandbox.Program, labels map[string]string) *container.Config {
	return &container.Config{
		Image:       s.Image.ID,
		Entrypoint:  s.Guest(p),
		User:        sandbox.TaskUser().String(),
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

func (s spec) hostConfig(p sandbox.Program, labels map[string]string) *container.HostConfig {
	no, limits := false, s.Confinement.Limits
	config := &container.HostConfig{
		Runtime:        s.Confinement.Runtime,
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Init:           &no,
		LogConfig:      container.LogConfig{Type: "none"},
		Mounts:         s.mounts(p, labels),
		Tmpfs:          s.tmpfs(),
		Resources: container.Resources{
			NanoCPUs:   int64(limits.CPUs * 1e9),
			Memory:     limits.Memory,
			MemorySwap: limits.Memory,
			Ulimits:    []*container.Ulimit{{Name: "core"}},
		},
	}
	if limits.Processes > 0 {
		config.PidsLimit = new(limits.Processes + sandbox.GuestThreads)
	}
	confine(config, s.Confinement)
	for _, m := range config.Mounts {
		delete(config.Tmpfs, m.Target)
	}
	return config
}

// volume names the overlay. Sandboxes on one stage share it, and so share one mount.
func (s spec) volume() string {
	return "agentgate-" + store.Sum([]byte(overlayOptions(s.Layers))).Short()
}

func (s spec) mounts(p sandbox.Program, labels map[string]string) []mount.Mount {
	mounts := []mount.Mount{{
		Type: mount.TypeVolume, Source: s.volume(), Target: s.Project,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels, DriverConfig: &mount.Driver{
			Name:    "local",
			Options: map[string]string{"type": "overlay", "device": "overlay", "o": overlayOptions(s.Layers)},
		}},
	}}
	for _, m := range s.Binds(p) {
		// A mount below a read-only one would stay writable, so none comes along.
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeBind, Source: m.Source, Target: m.Target, ReadOnly: true,
			BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	return mounts
}

// tmpfs returns the folders that live in memory, and their options.
func (s spec) tmpfs() map[string]string {
	user := sandbox.TaskUser()
	folders := map[string]string{}
	for _, dir := range s.Scratch() {
		folders[dir] = fmt.Sprintf("rw,exec,nosuid,nodev,uid=%d,gid=%d", user.UID, user.GID)
	}
	for _, dir := range s.View.MaskFolders {
		folders[dir] = "ro"
	}
	return folders
}

// overlayOptions uses redirect_dir so that a folder of the snapshot can be
// renamed. The rest are spelled out because a kernel's defaults can be otherwise.
func overlayOptions(layers sandbox.Layers) string {
	return layers.MountOptions() + ",redirect_dir=on,index=off,metacopy=off,nosuid,nodev"
}
