package runner

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"agentgate/runner/internal/wire"
)

// fromHere adds this process's environment and umask to a request, because the
// supervisor's own are those of whichever client started it.
func fromHere[Request any](request Request) wire.From[Request] {
	return wire.From[Request]{Request: request, Env: os.Environ(), Umask: umask()}
}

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
