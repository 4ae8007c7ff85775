package cache

import "golang.org/x/sys/unix"

// syncDisk is one call for a whole tree, where a call for each file would take minutes.
func syncDisk(string) error { return unix.Sync() }
