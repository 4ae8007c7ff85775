//go:build crashpoints

package crash

import (
	"io"
	"net"
	"os"
	"path/filepath"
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
	hold(name)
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

func hold(name string) {
	folder := os.Getenv("AGENTGATE_HOLD")
	if folder == "" {
		return
	}
	if test, err := net.Dial("unix", filepath.Join(folder, name)); err == nil {
		defer test.Close()
		_, _ = io.Copy(io.Discard, test) // an error is a hang-up too
	}
}
