//go:build linux

package execgate

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An entry is one way to make an exec. A 64-bit kernel also runs 32-bit programs.
type entry struct {
	arch, number uint32
	// at is set for execveat, whose first operand is a folder's descriptor.
	at          bool
	pointerSize int
}

func entries() []entry {
	const x32 = 0x40000000
	switch runtime.GOARCH {
	case "amd64":
		return []entry{
			{unix.AUDIT_ARCH_X86_64, 59, false, 8}, {unix.AUDIT_ARCH_X86_64, 322, true, 8},
			{unix.AUDIT_ARCH_X86_64, x32 + 520, false, 4}, {unix.AUDIT_ARCH_X86_64, x32 + 545, true, 4},
			{unix.AUDIT_ARCH_I386, 11, false, 4}, {unix.AUDIT_ARCH_I386, 358, true, 4},
		}
	case "arm64":
		return []entry{
			{unix.AUDIT_ARCH_AARCH64, 221, false, 8}, {unix.AUDIT_ARCH_AARCH64, 281, true, 8},
			{unix.AUDIT_ARCH_ARM, 11, false, 4}, {unix.AUDIT_ARCH_ARM, 387, true, 4},
		}
	}
	return nil
}

func entryOf(n notification) entry {
	all := entries()
	return all[slices.IndexFunc(all, func(e entry) bool { return e.arch == n.arch && e.number == n.number })]
}

// install filters the calling thread, and returns the listener's descriptor.
func install(renames bool) (uintptr, error) {
	const (
		numberOffset, archOffset = 0, 4

		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		compare = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		give    = unix.BPF_RET | unix.BPF_K
	)
	var code []unix.SockFilter
	watched := entries()
	if renames {
		watched = append(watched, renameCalls()...)
	}
	for _, e := range watched {
		code = append(code,
			unix.SockFilter{Code: load, K: archOffset}, unix.SockFilter{Code: compare, K: e.arch, Jf: 3},
			unix.SockFilter{Code: load, K: numberOffset}, unix.SockFilter{Code: compare, K: e.number, Jf: 1},
			unix.SockFilter{Code: give, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	if code == nil {
		return 0, errors.ErrUnsupported
	}
	code = append(code, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return fd, nil
}
