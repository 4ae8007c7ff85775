package ready

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func wait(limit time.Duration, files []*os.File) (int, error) {
	milliseconds := int((limit + time.Millisecond - 1).Milliseconds())
	if limit < 0 {
		milliseconds = -1
	}
	polled := make([]unix.PollFd, len(files))
	for i, f := range files {
		polled[i] = unix.PollFd{Fd: int32(f.Fd()), Events: unix.POLLIN}
	}
	return unix.Poll(polled, milliseconds)
}
