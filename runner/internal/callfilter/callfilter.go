//go:build linux

// Package callfilter is the filter on system calls of a sandbox that does not
// have Docker's own. It lists what is denied.
package callfilter

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// deniedCalls reach what namespaces do not part, such as the operator's
// keyrings, or open much of the kernel to a task that has no use for it.
func deniedCalls() []uint32 {
	return []uint32{
		unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT, unix.SYS_SYSLOG,
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_PIVOT_ROOT, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_MOUNT_SETATTR,
		unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT,
		unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT,
		unix.SYS_MOVE_PAGES, unix.SYS_MIGRATE_PAGES, unix.SYS_PIDFD_GETFD,
		unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_REBOOT,
	}
}

// Encode returns the filter as bubblewrap reads it.
func Encode() ([]byte, error) {
	code, err := compile()
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, code)
}

// Install binds every thread of this process, and so all that it starts.
func Install() error {
	code, err := compile()
	if err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	switch thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); {
	case errno != 0:
		return fmt.Errorf("cannot filter system calls: %w", errno)
	case thread != 0:
		return fmt.Errorf("cannot filter the system calls of thread %d", thread)
	}
	return nil
}

// compile knows only this program's own architecture, and so ends a process that makes another's calls.
func compile() ([]unix.SockFilter, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("there is no filter on system calls for %s", runtime.GOARCH)
	}
	const (
		numberAt, archAt, firstOperandAt = 0, 4, 16

		x32        = 0x40000000
		namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	)
	type code = []unix.SockFilter
	load := func(at uint32) code { return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}} }
	give := func(action uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }
	fail := func(errno unix.Errno) code { return give(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
	when := func(test uint16, value uint32, then ...code) code {
		block := code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value}}
		for _, part := range then {
			block = append(block, part...)
		}
		block[0].Jf = uint8(len(block) - 1)
		return block
	}
	allow, kill := give(unix.SECCOMP_RET_ALLOW), give(unix.SECCOMP_RET_KILL_PROCESS)

	calls := []code{load(numberAt), when(unix.BPF_JGE, x32, fail(unix.ENOSYS))}
	for _, number := range deniedCalls() {
		calls = append(calls, when(unix.BPF_JEQ, number, fail(unix.EPERM)))
	}
	// Other families, such as vsock, lead out of a network namespace.
	families := []code{load(firstOperandAt)}
	for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		families = append(families, when(unix.BPF_JEQ, family, allow))
	}
	calls = append(calls,
		when(unix.BPF_JEQ, unix.SYS_SOCKET, append(families, fail(unix.EAFNOSUPPORT))...),
		// A filter cannot read clone3's flags. Libraries fall back on clone.
		when(unix.BPF_JEQ, unix.SYS_CLONE3, fail(unix.ENOSYS)),
		when(unix.BPF_JEQ, unix.SYS_CLONE, load(firstOperandAt), when(unix.BPF_JSET, namespaces, fail(unix.EPERM)), allow),
		allow,
	)
	return append(append(load(archAt), when(unix.BPF_JEQ, arch, calls...)...), kill...), nil
}
