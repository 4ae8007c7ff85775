package runner

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// umask reads the mask without the system call, which would also set it.
func umask() fs.FileMode {
	const usual = 0o022
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	mask, err := strconv.ParseUint(digits, 8, 9)
	if err != nil {
		return usual
	}
	return fs.FileMode(mask)
}
