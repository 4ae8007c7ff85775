package land

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"agentgate/runner"
)

// rerunAs runs the test again with this uid, in a mount namespace of its own. It
// returns true in the second run.
func rerunAs(t *testing.T, uid int) bool {
	if os.Getenv("LAND_TEST_RERUN") != "" {
		return true
	}
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "LAND_TEST_RERUN=1", "GORACE=atexit_sleep_ms=0")
	child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if uid != 0 || os.Getuid() != 0 {
		child.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getgid(), Size: 1}},
		}
	}
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("in a namespace: %v\n%s", err, out)
	}
	return false
}

// The disk runs out of blocks, and then of inodes, at each point in turn.
func TestFullDisk(t *testing.T) {
	if !rerunAs(t, 0) {
		return
	}
	for _, filler := range []string{"x", ""} {
		m := sweeping()
		f := newFixture(t, nil)
		f.must(unix.Mount("tmpfs", f.Root, "tmpfs", 0, "size=256k,nr_inodes=128"))
		t.Cleanup(func() { _ = unix.Unmount(f.Root, unix.MNT_DETACH) })
		f.write(m.before)
		l := f.planned(f.change(m.before, m.after, m.renames...))

		fill := files{}
		for i := 0; ; i++ {
			name := fmt.Sprint("fill", i)
			if err := os.WriteFile(f.at(name), []byte(filler), 0o600); errors.Is(err, unix.ENOSPC) {
				_ = os.Remove(f.at(name))
				break
			}
			fill[name] = node{filler, 0o600}
		}
		failures := 0
		for err := f.Apply(t.Context(), 7, l); err != nil; err = f.Apply(t.Context(), 7, l) {
			wantError(t, err, runner.Failed, "the disk is full\nhint: free some space")
			f.holds(m.before.with(fill))
			name := fmt.Sprint("fill", failures)
			f.must(os.Remove(f.at(name)))
			delete(fill, name)
			failures++
		}
		f.holds(m.after.with(fill))
		if failures < 5 {
			t.Errorf("the disk was full only %d times", failures)
		}
	}
}

func TestMissingPermissions(t *testing.T) {
	if os.Getuid() == 0 && !rerunAs(t, 1234) {
		return
	}
	for _, name := range []string{"gone/deep", "tofile", "."} {
		m := sweeping()
		f, c := m.setUp(t)
		l := f.planned(c)
		f.must(os.Chmod(f.at(name), 0o555))
		before := f.read()
		err := f.Apply(t.Context(), 7, l)
		f.holds(before)
		f.must(os.Chmod(f.at(name), 0o755))
		wantError(t, err, runner.Failed, fmt.Sprintf("cannot write in the folder %q: permission denied", name))
	}

	f, c := sweeping().setUp(t)
	f.must(os.Chmod(f.at("z"), 0))
	_, err := f.Plan(t.Context(), c)
	wantError(t, err, runner.Failed, "cannot open z: permission denied\nhint: make it readable")
}

func TestReplacedFileKeepsItsOwnerAndAttributes(t *testing.T) {
	f := newFixture(t, one(numbered()))
	uid, gid := os.Getuid(), os.Getgid()
	if groups, _ := os.Getgroups(); uid == 0 {
		uid, gid = 1234, 4321
	} else if len(groups) > 0 {
		gid = groups[len(groups)-1]
	}
	f.must(os.Chown(f.at("f"), uid, gid))
	f.must(unix.Setxattr(f.at("f"), "user.tag", []byte("red"), 0))
	f.approve(f.change(one(numbered()), one(numbered("2", "task"))))

	var st unix.Stat_t
	f.must(unix.Stat(f.at("f"), &st))
	tag := make([]byte, 3)
	_, err := unix.Getxattr(f.at("f"), "user.tag", tag)
	if int(st.Uid) != uid || int(st.Gid) != gid || string(tag) != "red" {
		t.Errorf("owner %d:%d, want %d:%d; tag %q, %v", st.Uid, st.Gid, uid, gid, tag, err)
	}
}
