package ready

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// wait uses select, as poll on macOS does not support devices.
func wait(limit time.Duration, files []*os.File) (int, error) {
	var set unix.FdSet
	var highest int
	for _, f := range files {
		fd := int(f.Fd())
		if fd >= unix.FD_SETSIZE {
			return 0, unix.EINVAL
		}
		set.Set(fd)
		highest = max(highest, fd)
	}
	var timeout *unix.Timeval
	if limit >= 0 {
		timeout = new(unix.NsecToTimeval(limit.Nanoseconds()))
	}
	return unix.Select(highest+1, &set, nil, nil, timeout)
}
