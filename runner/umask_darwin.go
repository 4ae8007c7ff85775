package runner

import (
	"io/fs"
	"syscall"
)

// Only setting the mask reads it, which is safe before any goroutine makes a file.
var inheritedMask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}()

func umask() fs.FileMode { return fs.FileMode(inheritedMask) }
