package snapshot

import (
	"time"

	"golang.org/x/sys/unix"
)

// keepTime leaves one of a file's times as it is. It is UTIME_OMIT in sys/stat.h.
const keepTime = -2

func modeOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) }

// bootID tells one start of the kernel from all others.
func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

// fileClock returns the time that an edit made now would get, or an earlier one.
func fileClock() int64 { return time.Now().Add(-time.Millisecond).UnixNano() }

// copyContent makes the file of a site from one that is open, as a clone where
// both are on one APFS volume. A clone keeps its file's flags, and one that is
// locked by them could not be deleted.
func (b *builder) copyContent(s site, from int, st *unix.Stat_t) error {
	if st.Flags == 0 && !b.noReflinks.Load() {
		if unix.Fclonefileat(from, s.to.at, s.to.name, unix.CLONE_NOOWNERCOPY) == nil {
			return unix.Fchmodat(s.to.at, s.to.name, s.want.mode&0o777|0o400, 0)
		}
		b.noReflinks.Store(true) // if the fault is real, it comes again below
	}
	return create(s, func(to int) error { return b.copyBytes(to, from, st.Size) })
}
