package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const bwrapWithCgroup = "bwrap with a cgroup"

// ownColumn is that of an ordinary user to whom the tests delegate nothing.
// On a desktop, systemd has done so already.
func ownColumn() string {
	if membership, _ := os.ReadFile("/proc/self/cgroup"); os.Getuid() != 0 && strings.Contains(string(membership), "/user@") {
		return bwrapWithCgroup
	}
	return "bwrap"
}

func (s *script) onBwrap() {
	s.ordinary(nil)
	s.Setenv("AGENTGATE_BACKEND", "bwrap")
	s.Setenv("DOCKER_HOST", "unix://"+filepath.Join(s.work, "no-engine"))
}

// onOldBwrap hides the options for overlays, which came in version 0.11.
func (s *script) onOldBwrap() {
	const wrapper = "#!/bin/sh\n[ \"$1\" != --help ] || { %[1]s --help | /usr/bin/env grep -v overlay; exit; }\nexec %[1]s \"$@\"\n"
	program, err := exec.LookPath("bwrap")
	s.Check(err)
	dir := filepath.Join(s.work, "old")
	s.Check(errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "bwrap"), fmt.Appendf(nil, wrapper, program), 0o755)))
	s.Setenv("PATH", dir+":"+s.Getenv("PATH"))
	s.onBwrap()
}

// onBwrapWithCgroup gives the operator cgroups, and starts their commands in them.
// The script fails if it leaves any of its own there.
func (s *script) onBwrapWithCgroup() {
	s.onBwrap()
	var join string
	for _, dir := range s.makeCgroups() {
		join += fmt.Sprintf("echo $$ >%q; ", filepath.Join(dir, "cgroup.procs"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.become = slices.Concat([]string{"sh", "-ec", join + `exec "$@"`, "sh"}, s.become)
}

// makeCgroups returns those to join.
func (s *script) makeCgroups() (dirs []string) {
	const root = "/sys/fs/cgroup"
	makeIn := func(parent string) string {
		dir, err := os.MkdirTemp(parent, "delegated-")
		s.Check(err)
		s.last = slices.Insert(s.last, 0, func() (err error) {
			await(func() bool { // the supervisor may be a moment in leaving
				err = syscall.Rmdir(dir)
				return err == nil
			})
			return err
		})
		s.Check(s.Exec("chown", "-R", s.Getenv("OPERATOR"), dir))
		return dir
	}
	if _, err := os.Stat(filepath.Join(root, "cgroup.controllers")); err == nil {
		dir := makeIn(root)
		s.Check(os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte("+cpu +memory +io"), 0))
		return []string{makeIn(dir)}
	}
	for line := range strings.Lines(s.ReadFile("/proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for _, controller := range []string{"cpu", "memory", "blkio"} {
			if slices.Contains(strings.Split(fields[1], ","), controller) {
				dirs = append(dirs, makeIn(filepath.Join(root, controller, fields[2])))
			}
		}
	}
	return dirs
}
