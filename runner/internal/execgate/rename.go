//go:build linux

package execgate

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// renameCalls returns the ways to rename on this program's own architecture.
// The last is renameat2.
func renameCalls() []entry {
	switch runtime.GOARCH {
	case "amd64":
		return []entry{{unix.AUDIT_ARCH_X86_64, 82, false, 8}, {unix.AUDIT_ARCH_X86_64, 264, true, 8}, {unix.AUDIT_ARCH_X86_64, 316, true, 8}}
	case "arm64":
		return []entry{{unix.AUDIT_ARCH_AARCH64, 38, true, 8}, {unix.AUDIT_ARCH_AARCH64, 276, true, 8}}
	}
	return nil
}

// movedFolders returns the real paths of the folders that a call would move, if it is a rename.
func movedFolders(n notification, m *memory) (folders []string, isRename bool) {
	calls := renameCalls()
	at := slices.IndexFunc(calls, func(e entry) bool { return e.arch == n.arch && e.number == n.number })
	if at < 0 {
		return nil, false
	}
	m.reset(int(n.pid))
	add := func(from int32, address uint64) {
		name, err := m.text(address)
		if err != nil {
			return // the kernel will refuse it
		}
		if !filepath.IsAbs(name) && from == unix.AT_FDCWD {
			name = fmt.Sprintf("/proc/%d/cwd/%s", n.pid, name)
		} else if !filepath.IsAbs(name) {
			name = fmt.Sprintf("/proc/%d/fd/%d/%s", n.pid, from, name)
		}
		if fd, err := unix.Open(name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			defer unix.Close(fd)
			if path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd)); err == nil {
				folders = append(folders, path)
			}
		}
	}
	if !calls[at].at {
		add(unix.AT_FDCWD, n.operand[0])
		return folders, true
	}
	add(int32(n.operand[0]), n.operand[1])
	if at == len(calls)-1 && n.operand[4]&unix.RENAME_EXCHANGE != 0 {
		add(int32(n.operand[2]), n.operand[3])
	}
	return folders, true
}

// passRename lets a rename go on once its folders are prepared, and reports whether the call was one.
func passRename(call *Call, n notification, m *memory, prepare func(folder string)) bool {
	folders, isRename := movedFolders(n, m)
	if len(folders) > 0 {
		go func() {
			for _, folder := range folders {
				prepare(folder)
			}
			call.Allow()
		}()
	} else if isRename {
		call.Allow()
	}
	return isRename
}
