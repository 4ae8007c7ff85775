package guest

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/wire"
)

// limitThreads sets a limit that the task inherits, and cannot raise. The kernel
// counts a user's threads in each user namespace apart.
func limitThreads() error {
	asked := os.Getenv(wire.ThreadsVariable)
	if asked == "" {
		return nil
	}
	most, err := strconv.ParseUint(asked, 10, 64)
	var limit unix.Rlimit
	if err == nil {
		err = unix.Getrlimit(unix.RLIMIT_NPROC, &limit)
	}
	if err != nil {
		return err
	}
	most = min(most, limit.Max)
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most})
}
