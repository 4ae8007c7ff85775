package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A fault befalls one cell of the matrix. Its prepare is called before the task
// begins, and mend once the operator has tried to go on in spite of it.
type fault struct {
	name                  string
	prepare, strike, mend func(*cell)
}

func faults(engine *privateEngine) []fault {
	nothing := func(*cell) {}
	return []fault{
		{"client", nothing, func(c *cell) { c.check(c.client.Process.Kill()) }, nothing},
		{"supervisor", nothing, (*cell).killSupervisor, nothing},
		{"engine", engine.start, engine.kill, engine.start},
		{"home", func(c *cell) { c.mount(c.home) }, (*cell).fillHome, func(c *cell) { c.free(c.home) }},
		{"project", func(c *cell) { c.mount(c.project) }, func(c *cell) { c.fill(c.project) }, func(c *cell) { c.free(c.project) }},
	}
}

func (c *cell) killSupervisor() {
	c.check(syscall.Kill(c.supervisor, syscall.SIGKILL))
	c.awaitDeath(c.supervisor)
}

func (r *rig) awaitDeath(pid int) {
	r.await("a process to die", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err != nil || strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n")
	})
}

// asRoot needs sudo to ask for no password, unless the test is root's.
func asRoot(args ...string) error {
	if os.Getuid() != 0 {
		args = append([]string{"sudo", "-n"}, args...)
	}
	return explained(exec.Command(args[0], args[1:]...))
}

func explained(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// A privateEngine is the test's own, so that it can be killed.
type privateEngine struct{ dir string }

func newPrivateEngine(t *testing.T) *privateEngine {
	dir, err := os.MkdirTemp("/tmp", "engine") //nolint:usetesting // short, as it holds sockets
	if err != nil {
		t.Fatal(err)
	}
	e := &privateEngine{dir}
	t.Cleanup(func() {
		if err := errors.Join(e.call("stop"), os.RemoveAll(dir)); err != nil {
			t.Error(err)
		}
	})
	return e
}

func (e *privateEngine) call(verb string) error {
	cmd := exec.Command("../../.ci/engine", verb)
	cmd.Env = append(os.Environ(), "AGENTGATE_ENGINE_DIR="+e.dir)
	return explained(cmd)
}

func (e *privateEngine) start(c *cell) {
	c.engine = "unix://" + filepath.Join(e.dir, "docker.sock")
	c.check(e.call("start"))
}

func (e *privateEngine) kill(c *cell) {
	text, err := os.ReadFile(filepath.Join(e.dir, "pid"))
	c.check(err)
	pid := c.number(`(\d+)`, text)
	c.check(asRoot("sh", "-c", `kill -KILL "$0"`, strconv.Itoa(pid)))
	c.awaitDeath(pid)
}

// roomy is well above the space that tasks leave to the journal. Only what is written takes memory.
const roomy = "size=2g"

// mount puts a file system in memory on a folder. It is a folder deeper than
// the mount point, so that what fills it lies beside it.
func (c *cell) mount(folder string) {
	disk := filepath.Dir(folder)
	c.check(asRoot("mount", "-t", "tmpfs", "-o", fmt.Sprintf("%s,uid=%d,gid=%d,mode=755", roomy, os.Getuid(), os.Getgid()), "soak", disk))
	c.unmounts = append(c.unmounts, func() {
		if c.Failed() {
			c.check(asRoot("cp", "-a", disk, disk+".kept"))
		}
		c.check(asRoot("umount", "--lazy", disk))
	})
	c.check(os.Mkdir(folder, 0o700))
}

// fill shrinks a folder's disk to little more than it holds, and takes the rest.
func (c *cell) fill(folder string) {
	const slack = 8 << 20
	disk := filepath.Dir(folder)
	var usage syscall.Statfs_t
	c.check(syscall.Statfs(disk, &usage))
	used := (usage.Blocks - usage.Bfree) * uint64(usage.Bsize)
	c.check(asRoot("mount", "-o", fmt.Sprint("remount,size=", used+slack), disk))
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 2*slack), 0o600); !errors.Is(err, syscall.ENOSPC) {
		c.Fatalf("the disk is not full: %v", err)
	}
}

// fillHome also uses up the pages that the journal has to spare, with records
// of trust in another project, so that its next commit needs the disk.
func (c *cell) fillHome() {
	c.fill(c.home)
	other := filepath.Join(c.work, "other")
	c.check(os.Mkdir(other, 0o755))
	round := 0
	c.await("the journal to be full", func() bool {
		round++
		c.check(os.WriteFile(filepath.Join(other, "agentgate.yaml"), fmt.Appendf(nil, "env: {ROUND: '%d'}", round), 0o644))
		trust := c.command(c.Context(), "policy", "trust")
		trust.Dir = other
		err := explained(trust)
		if err != nil && !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			c.Fatal(err)
		}
		return err != nil
	})
}

func (c *cell) free(folder string) {
	disk := filepath.Dir(folder)
	c.check(errors.Join(os.Remove(filepath.Join(disk, "filler")), asRoot("mount", "-o", "remount,"+roomy, disk)))
}
