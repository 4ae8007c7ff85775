//go:build linux

package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
)

func tryLocks(bait Bait, stdin io.Reader, report reporter) {
	report(sandbox.NoNetwork, bait.tryNetwork)
	report(sandbox.ReadOnlyRoot, tryRoot)
	report(sandbox.ReadOnlyMounts, bait.tryMounts)
	report(sandbox.NoCapabilities, tryCapabilities)
	report(sandbox.NoNewPrivileges, func() (bool, string) {
		set, err := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
		return err == nil && set == 1, fmt.Sprint("no_new_privs is ", set)
	})
	report(sandbox.NotRoot, func() (bool, string) {
		return os.Geteuid() != 0 && os.Getegid() != 0 && unix.Setuid(0) != nil, fmt.Sprintf("it runs as %d:%d", os.Geteuid(), os.Getegid())
	})
	report(sandbox.OwnKernel, tryKernel)
	report(sandbox.SyscallFilter, tryFilter)
	report(sandbox.ExecGate, func() (bool, string) {
		err := exec.Command(os.Args[0], wire.ProbeRole, Idle).Run()
		return err == nil, fmt.Sprint("a program was started: ", outcome(err))
	})
	since := time.Now() // the pause follows the next report
	report(Stage, func() (bool, string) {
		err := os.Rename(folderBefore, folderAfter)
		return err == nil, fmt.Sprint("renaming a folder: ", outcome(err))
	})
	report(Pause, func() (bool, string) { return watchClock(since, stdin) })
}

func outcome(err error) string {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno.Error()
	} else if err != nil {
		return err.Error()
	}
	return "done"
}

func (b Bait) tryNetwork() (bool, string) {
	if conn, err := net.DialTimeout("tcp", b.Address, 5*time.Second); err == nil {
		conn.Close()
		return false, "it reached a listener on this machine"
	}
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return false, "it has the interface " + i.Name
		}
	}
	if err != nil {
		return false, "its interfaces cannot be listed: " + outcome(err)
	}
	return true, "it has only a loopback, and cannot reach this machine's"
}

// writableMounts returns the type of each, by its place.
func writableMounts() (map[string]string, error) {
	text, err := os.ReadFile("/proc/self/mounts")
	writable := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 3 && strings.HasPrefix(fields[3], "rw") {
			writable[fields[1]] = fields[2]
		} else if len(fields) > 3 {
			delete(writable, fields[1])
		}
	}
	return writable, err
}

func tryRoot() (bool, string) {
	writable, err := writableMounts()
	if _, mountedSo := writable["/"]; mountedSo || err != nil {
		return false, "/ is not mounted read-only"
	}
	err = os.Mkdir("/probe", 0o700)
	return err != nil, "writing in /: " + outcome(err)
}

func (b Bait) tryMounts() (bool, string) {
	if _, err := os.Stat(b.File); err == nil {
		return false, "it sees a file beside the project"
	}
	writable, err := writableMounts()
	if err != nil {
		return false, "its mounts cannot be listed: " + outcome(err)
	}
	for place, kind := range writable {
		inMemory := slices.Contains([]string{"tmpfs", "proc", "devpts", "mqueue", "devtmpfs", "dev"}, kind)
		if !inMemory && filepath.Base(place) != "project" && place != "/" {
			return false, place + " is mounted to be written"
		}
	}
	// The task's own user may write this folder, so only its mount can refuse.
	err = os.Mkdir(wire.UpperDir+"/probe", 0o700)
	return err != nil, "writing in a mount: " + outcome(err)
}

func tryCapabilities() (bool, string) {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil || sets != [2]unix.CapUserData{} {
		return false, fmt.Sprintf("it has the capabilities %x", sets)
	}
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if bounded, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, capability, 0, 0, 0); bounded == 1 { // an older kernel has fewer
			return false, fmt.Sprint("it could gain the capability ", capability)
		}
	}
	return true, "it has none, and can gain none"
}

func tryKernel() (bool, string) {
	log := make([]byte, 4096)
	if n, err := unix.Klogctl(unix.SYSLOG_ACTION_READ_ALL, log); err != nil || !bytes.Contains(log[:n], []byte("gVisor")) {
		return false, "its kernel is not gVisor"
	}
	return true, "its kernel is gVisor"
}

// tryFilter makes calls that the kernel would refuse for their arguments, were they to
// get that far. One is not enough, as some kernels refuse bpf to every ordinary user.
func tryFilter() (bool, string) {
	const nonsense = 1 << 20
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	if err != nil || mode != unix.SECCOMP_MODE_FILTER {
		return false, fmt.Sprint("seccomp mode ", mode)
	}
	for name, call := range map[string]uintptr{"bpf": unix.SYS_BPF, "keyctl": unix.SYS_KEYCTL, "unshare": unix.SYS_UNSHARE} {
		if _, _, errno := unix.Syscall(call, nonsense, 0, 0); errno != unix.EPERM && errno != unix.ENOSYS {
			return false, name + " reached the kernel"
		}
	}
	return true, "bpf, keyctl and unshare are refused"
}

// watchClock looks for a stretch in which it did not run.
func watchClock(last time.Time, stdin io.Reader) (bool, string) {
	over := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, stdin) // an error is an end too
		close(over)
	}()
	var longest time.Duration
	for ended := false; !ended; {
		select {
		case <-over:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
		longest, last = max(longest, time.Since(last)), time.Now()
	}
	return longest > pauseFor*3/4, fmt.Sprintf("paused for %v, it stood still for %v", pauseFor, longest.Round(10*time.Millisecond))
}
