package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Spec describes a sandbox.
type Spec struct {
	// Name tells people what the container is for, such as t1.
	Name  string
	Image Image
	// Project is where the stage is shown.
	Project     string
	Layers      Layers
	View        toolchain.View
	Limits      store.Limits
	Confinement Confinement
}

// Locks names what the sandbox enforces, for the journal.
func (s Spec) Locks() []string {
	always := []string{"no-network", "read-only-root", "read-only-mounts", "no-capabilities", "no-new-privileges", "not-root"}
	return append(always, s.Confinement.locks...)
}

// guestThreads are added to the limit on processes, which counts threads.
const guestThreads = 18

// Env returns the environment of a sandbox's command: the image's, the view's
// and then more, of which the last to name a variable wins.
func (e *Engine) Env(spec Spec, more ...string) ([]string, error) {
	program, err := e.pool.program()
	values := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	for _, variable := range slices.Concat(spec.Image.Env, spec.View.Env, more) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	values["PATH"] = program.path(spec.Image) + ":" + values["PATH"]
	values["AGENTGATE_NOTICES"] = wire.NoticesFile
	var env []string
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env, err
}

func (s Spec) config(p program, labels map[string]string) *container.Config {
	return &container.Config{
		Image:       s.Image.ID,
		Entrypoint:  append(p.command(s.Image), wire.GuestRole, s.Project),
		User:        TaskUser().String(),
		Hostname:    hostname,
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

func (s Spec) hostConfig(p program, labels map[string]string) *container.HostConfig {
	no := false
	config := &container.HostConfig{
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Init:           &no,
		LogConfig:      container.LogConfig{Type: "none"},
		Mounts:         s.mounts(p, labels),
		Tmpfs:          s.scratch(),
		Resources: container.Resources{
			NanoCPUs:   int64(s.Limits.CPUs * 1e9),
			Memory:     s.Limits.Memory,
			MemorySwap: s.Limits.Memory,
			Ulimits:    []*container.Ulimit{{Name: "core"}},
		},
	}
	if s.Limits.Processes > 0 {
		config.PidsLimit = new(s.Limits.Processes + guestThreads)
	}
	for _, m := range config.Mounts {
		delete(config.Tmpfs, m.Target)
	}
	return config
}

// volume names the overlay. Sandboxes on one stage share it, and so share one mount.
func (s Spec) volume() string {
	return "agentgate-" + store.Sum([]byte(s.Layers.mountOptions())).Short()
}

func (s Spec) mounts(p program, labels map[string]string) []mount.Mount {
	mounts := []mount.Mount{{
		Type: mount.TypeVolume, Source: s.volume(), Target: s.Project,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels, DriverConfig: &mount.Driver{
			Name:    "local",
			Options: map[string]string{"type": "overlay", "device": "overlay", "o": s.Layers.mountOptions()},
		}},
	}}
	bind := func(source, target string) {
		if slices.ContainsFunc(mounts, func(m mount.Mount) bool { return m.Target == target }) {
			return
		}
		// A mount below a read-only one would stay writable, so none comes along.
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeBind, Source: source, Target: target, ReadOnly: true,
			BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	bind(p.dir, wire.ProgramDir)
	bind(s.Layers.Lower, wire.LowerDir)
	bind(s.Layers.upper(), wire.UpperDir)
	for target := range s.files() {
		bind(s.filePath(target), target)
	}
	for _, m := range s.View.Mounts {
		bind(m.Source, m.Target)
	}
	return mounts
}

// scratch returns the folders that live in memory, and their options.
func (s Spec) scratch() map[string]string {
	user := TaskUser()
	folders := map[string]string{}
	for _, dir := range slices.Concat([]string{"/tmp", s.View.Home}, s.View.Writable, s.Image.volumes) {
		if dir != "" && !project.Within(dir, s.Project) {
			folders[dir] = fmt.Sprintf("rw,exec,nosuid,nodev,uid=%d,gid=%d", user.UID, user.GID)
		}
	}
	for _, dir := range s.View.MaskFolders {
		folders[dir] = "ro"
	}
	return folders
}

const hostname = "sandbox"

// files returns the content of each file that is made for the sandbox, by its path there.
func (s Spec) files() map[string]string {
	if s.View.Home == "" {
		return nil // a collector runs no command
	}
	files := map[string]string{"/etc/hosts": "127.0.0.1\tlocalhost " + hostname + " " + policy.OperatorHost + "\n::1\tlocalhost\n"}
	if s.Image.Host {
		user := TaskUser()
		login := cmp.Or(project.Getenv(s.View.Env, "USER"), "task")
		if login == "root" {
			login = "task"
		}
		files["/etc/passwd"] = fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%s::%s:/bin/sh\n", login, user, s.View.Home)
		// The project's own repository has the operator's name. This is for any that the task makes.
		files["/etc/gitconfig"] = fmt.Sprintf("[user]\n\tname = %q\n\temail = task@%s\n", login, hostname)
		files["/etc/group"] = fmt.Sprintf("root:x:0:\n%s:x:%d:\n", login, user.GID)
	}
	for _, masked := range s.View.MaskFiles {
		files[masked] = ""
	}
	return files
}

func (s Spec) filePath(target string) string {
	return filepath.Join(s.Layers.Dir, "file-"+store.Sum([]byte(target)).Short())
}

func (s Spec) writeFiles() error {
	for target, content := range s.files() {
		name := s.filePath(target)
		if err := errors.Join(os.WriteFile(name, []byte(content), 0o644), os.Chmod(name, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
