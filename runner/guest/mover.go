//go:build linux

package guest

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A mover lets a task rename the snapshot's folders on an overlay that was
// mounted without root, where the kernel refuses that and `git mv` would fail.
// Just before such a rename it rebuilds the folder in the upper layer.
type mover struct {
	project string
	// The stage is not read while a folder is half rebuilt.
	sync.RWMutex
}

// helper returns what prepares a folder for a rename, or nil if the stage needs none.
func (m *mover) helper() func(folder string) {
	mounts, _ := os.ReadFile("/proc/self/mounts") // without it renames are left to the kernel
	point := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(m.project)
	for line := range strings.Lines(string(mounts)) {
		fields := strings.Split(line, " ")
		if len(fields) > 3 && fields[1] == point && fields[2] == "overlay" && !slices.Contains(strings.Split(fields[3], ","), "redirect_dir=on") {
			return m.loosen
		}
	}
	return nil
}

// loosen leaves a folder where it was, and as it was. If it fails, so does the rename.
func (m *mover) loosen(folder string) {
	if !strings.HasPrefix(folder, m.project+"/") {
		return
	}
	m.Lock()
	defer m.Unlock()
	aside := filepath.Join(filepath.Dir(folder), ".agentgate-"+rand.Text())
	_ = move(folder, aside)
	_ = move(aside, folder) // this also brings back what a failure left aside
}

// move renames from, entry by entry if need be. A folder that is at to is added to.
func move(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	info, statErr := os.Lstat(from)
	// A folder that is shut to its owner cannot be given another parent.
	if err == nil || statErr != nil || !info.IsDir() || !errors.Is(err, unix.EXDEV) && !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.EACCES) {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(from, info.Mode()|0o700) // a failure shows below
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err == nil {
			err = move(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	if err == nil {
		err = os.Remove(from)
	}
	return errors.Join(err, os.Chmod(to, info.Mode()), os.Chtimes(to, time.Time{}, info.ModTime()))
}
