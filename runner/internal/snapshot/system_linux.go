package snapshot

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// keepTime leaves one of a file's times as it is.
const keepTime = unix.UTIME_OMIT

func modeOf(st *unix.Stat_t) uint32 { return st.Mode }

// bootID tells one start of the kernel from all others.
func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id), err
}

// fileClock returns the time that an edit made now would get, or an earlier one.
func fileClock() int64 {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil {
		return time.Now().Add(-10 * time.Millisecond).UnixNano()
	}
	return now.Nano()
}

// copyContent makes the file of a site from one that is open.
func (b *builder) copyContent(s site, from int, st *unix.Stat_t) error {
	return create(s, func(to int) error { return b.copyQuickly(to, from, st.Size) })
}

// copyQuickly tries a reflink, then a copy within the kernel, then reading and writing.
func (b *builder) copyQuickly(to, from int, size int64) error {
	if size > 0 && !b.noReflinks.Load() {
		if unix.IoctlFileClone(to, from) == nil {
			return nil
		}
		b.noReflinks.Store(true)
	}
	const step = 16 << 20 // between looks at whether to stop
	for size > 0 && !b.noRanges.Load() && !b.stopped() {
		copied, err := unix.CopyFileRange(from, nil, to, nil, int(min(size, step)), 0)
		if err != nil || copied == 0 {
			b.noRanges.Store(true) // if the fault is real, it comes again below
			break
		}
		size -= int64(copied)
	}
	return b.copyBytes(to, from, size)
}
