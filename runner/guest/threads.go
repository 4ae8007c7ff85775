//go:build linux

package guest

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/wire"
)

// forkLimited starts a process under the limit on threads that the guest was
// given, if any. The kernel counts a user's in each user namespace apart. The
// guest stays free of it, as it would crash for want of a thread.
func forkLimited(program string, args []string, attr *syscall.ProcAttr) (int, error) {
	most, err := strconv.ParseUint(os.Getenv(wire.ThreadsVariable), 10, 64)
	if err != nil {
		return syscall.ForkExec(program, args, attr)
	}
	var own unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &own); err != nil {
		return 0, err
	}
	// The process inherits a soft limit, which is then made hard.
	most = min(most, own.Max)
	if err := unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: own.Max}); err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(program, args, attr)
	if err == nil {
		if err = unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}, nil); errors.Is(err, unix.ESRCH) {
			err = nil // it has ended already
		}
	}
	if restoreErr := unix.Setrlimit(unix.RLIMIT_NPROC, &own); err == nil {
		err = restoreErr
	}
	return pid, err
}
