package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Spec describes a sandbox.
type Spec struct {
	// Name tells people what the sandbox is for, such as t1.
	Name  string
	Image Image
	// Project is where the stage is shown.
	Project string
	Layers  Layers
	// View has no home in a collector, which runs no command.
	View toolchain.View
	// Files are shown read-only. Each key is a path in the sandbox, outside the
	// project and the view's mounts, and its value the content.
	Files       map[string]string
	Confinement Confinement
	// Progress, if set, gets a line now and then while the start takes long.
	Progress func(string)
}

// User returns who the sandbox's processes run as.
func (s Spec) User() User { return cmp.Or(s.Confinement.User, TaskUser()) }

// An Image is a sandbox's root file system.
type Image struct {
	ID string
	// Host is set for the empty root in which the host's toolchains are shown.
	Host bool
	// System and Architecture are in Go's words, and may be empty.
	System, Architecture string
	// Env is the environment that the image brings.
	Env []string
	// Volumes are the folders that it expects to write.
	Volumes []string
}

// Identity is equal for two images that can share what was built in one.
func (i Image) Identity() string {
	if i.Host {
		return "host" // it is an empty root, which gets a new id whenever it is made
	}
	// An engine with containerd's store gives one id to all of an image's platforms.
	return i.ID + " " + i.System + "/" + i.Architecture
}

// Hostname is every sandbox's.
const Hostname = "sandbox"

// GuestThreads are added to the limit on processes, which counts threads.
const GuestThreads = 18

// Env returns the environment of a sandbox's command: the image's, the view's
// and then more, of which the last to name a variable wins.
func (s Spec) Env(program Program, more ...string) []string {
	values := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	for _, variable := range slices.Concat(s.Image.Env, s.View.Env, more) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	values["PATH"] = program.path(s.Image) + ":" + values["PATH"]
	values["AGENTGATE_NOTICES"] = wire.NoticesFile
	var env []string
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// Guest returns the words that start the sandbox's first process.
func (s Spec) Guest(program Program) []string {
	return append(program.Command(s.Image), wire.GuestRole, s.Project)
}

// Binds returns all that the sandbox shows of this machine, which must be read-only.
func (s Spec) Binds(program Program) []toolchain.Mount {
	all := []toolchain.Mount{
		{Source: program.Dir, Target: wire.ProgramDir},
		{Source: s.Layers.Lower, Target: wire.LowerDir},
		{Source: s.Layers.Upper(), Target: wire.UpperDir},
	}
	for _, target := range slices.Sorted(maps.Keys(s.files())) {
		all = append(all, toolchain.Mount{Source: s.filePath(target), Target: target})
	}
	taken := map[string]bool{s.Project: true}
	return slices.DeleteFunc(append(all, s.View.Mounts...), func(m toolchain.Mount) bool {
		again := taken[m.Target]
		taken[m.Target] = true
		return again
	})
}

// Scratch returns the folders that live in memory and belong to the task, parents first.
func (s Spec) Scratch() []string {
	folders := slices.Concat([]string{"/tmp", s.View.Home}, s.View.Writable, s.Image.Volumes)
	for file := range s.Files {
		// A program expects to write beside its settings.
		for dir := filepath.Dir(file); dir != s.View.Home && hostfile.Within(dir, s.View.Home); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(dir string) bool { return dir == "" || hostfile.Within(dir, s.Project) })
}

// files returns the content of each file that is made for the sandbox, by its path there.
func (s Spec) files() map[string]string {
	if s.View.Home == "" {
		return nil // a collector runs no command
	}
	files := map[string]string{"/etc/hosts": "127.0.0.1\tlocalhost " + Hostname + " " + policy.OperatorHost + "\n::1\tlocalhost\n"}
	if s.Image.Host {
		user := s.User()
		login := cmp.Or(environ.Get(s.View.Env, "USER"), "task")
		if login == "root" {
			login = "task"
		}
		files["/etc/passwd"] = fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%s::%s:%s\n", login, user, s.View.Home, loginShell())
		// The project's own repository has the operator's name. This is for any that the task makes.
		files["/etc/gitconfig"] = fmt.Sprintf("[user]\n\tname = %q\n\temail = task@%s\n", login, Hostname)
		files["/etc/group"] = fmt.Sprintf("root:x:0:\n%s:x:%d:\n", login, user.GID)
	}
	maps.Copy(files, s.Files)
	for _, masked := range s.View.MaskFiles {
		files[masked] = ""
	}
	return files
}

// loginShell is bash if the host has it, as Codex runs a model's commands in this one.
func loginShell() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "/bin/sh"
}

func (s Spec) filePath(target string) string {
	return filepath.Join(s.Layers.Dir, "file-"+store.Sum([]byte(target)).Short())
}

// WriteFiles makes the files that [Spec.Binds] names.
func (s Spec) WriteFiles() error {
	for target, content := range s.files() {
		name := s.filePath(target)
		if err := errors.Join(os.WriteFile(name, []byte(content), 0o644), os.Chmod(name, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
