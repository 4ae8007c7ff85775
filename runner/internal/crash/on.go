//go:build crashpoints

package crash

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

var visits atomic.Int64

// At kills the process if AGENTGATE_CRASH names this point. It uses SIGKILL, so
// that nothing deferred runs.
func At(name string) {
	point, count, _ := strings.Cut(os.Getenv("AGENTGATE_CRASH"), ":")
	if point != name {
		return
	}
	if nth, _ := strconv.ParseInt(count, 10, 64); visits.Add(1) < nth {
		return
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	time.Sleep(time.Hour) // the caller must not go on while the signal is delivered
}
