// Package ready waits for input without taking any.
package ready

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// Within reports whether a read of one of the files would return at once, and
// waits so long for that. A negative limit is none.
func Within(limit time.Duration, files ...*os.File) bool {
	for deadline := time.Now().Add(limit); ; {
		n, err := wait(limit, files)
		if !errors.Is(err, syscall.EINTR) {
			return err == nil && n > 0
		}
		if limit > 0 {
			limit = max(time.Until(deadline), 0)
		}
	}
}
