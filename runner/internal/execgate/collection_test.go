//go:build linux

package execgate

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

// The hang stops every goroutine, so the starts are made in another process.
func TestStartsWhileACollectionEnds(t *testing.T) {
	const inner = "EXECGATE_TEST_STARTS"
	if os.Getenv(inner) == "" {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		starts := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		starts.Env, starts.WaitDelay = append(os.Environ(), inner+"=1", "GOMAXPROCS=2", "GOGC=1"), time.Second
		if said, err := starts.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", errors.Join(ctx.Err(), err), said)
		}
		return
	}
	var heap [][]*int
	for range 200 {
		heap = append(heap[:0], make([]*int, 1<<17)) // this begins a collection
		program := exec.Command("/bin/true")
		var startErr error
		err := Watch(func() { startErr = program.Start() }, func(call *Call) { call.Allow() }, nil)
		if err := errors.Join(err, startErr, program.Wait()); err != nil {
			t.Fatal(err)
		}
	}
	runtime.KeepAlive(heap)
}
