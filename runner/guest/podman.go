//go:build linux

package guest

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/wire"
)

func underPodman() bool { return os.Getenv(wire.PodmanVariable) != "" }

// filterCalls adds to Podman's filter what Docker's has and matters most: no user
// namespace, in which a task would have capabilities, and no keyring. It binds
// every thread of the guest, and so all that it starts.
func filterCalls() error {
	const numberAt, archAt, flagsAt, x32 = 0, 4, 16, 0x40000000
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	give := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	skip := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	denied, absent := give(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)), give(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))
	code := []unix.SockFilter{
		load(archAt), skip(unix.BPF_JEQ, arch, 1, 0), give(unix.SECCOMP_RET_KILL_PROCESS),
		load(numberAt), skip(unix.BPF_JGE, x32, 0, 1), absent,
		skip(unix.BPF_JEQ, unix.SYS_CLONE3, 0, 1), absent, // its flags cannot be read, and libraries fall back on clone
	}
	for _, call := range []uint32{unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY} {
		code = append(code, skip(unix.BPF_JEQ, call, 0, 1), denied)
	}
	code = append(code, skip(unix.BPF_JEQ, unix.SYS_CLONE, 0, 3), load(flagsAt), skip(unix.BPF_JSET, unix.CLONE_NEWUSER, 0, 1), denied, give(unix.SECCOMP_RET_ALLOW))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); thread != 0 {
		return fmt.Errorf("cannot filter system calls: %w", errno)
	}
	return nil
}

// killedForMemory reads the sandbox's own cgroup, of either version.
func killedForMemory() bool {
	for _, name := range []string{"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"} {
		if events, _ := os.ReadFile(name); regexp.MustCompile(`(?m)^oom_kill [1-9]`).Match(events) {
			return true
		}
	}
	return false
}
