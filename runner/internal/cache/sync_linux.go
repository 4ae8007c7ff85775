package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncDisk is one call for a whole tree, where a call for each file would take minutes.
func syncDisk(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.Syncfs(int(f.Fd()))
}
