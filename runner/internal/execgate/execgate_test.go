//go:build linux

package execgate

import (
	"bytes"
	"errors"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestSeesAndAnswersEachExec(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	long := strings.Repeat("x", 10_000)
	var out bytes.Buffer
	shell := exec.Command("/bin/sh", "-c", `cd /usr; lib/../bin/true "$0" ''; /no/such; (/bin/false); echo $?`, long)
	shell.Stdout, shell.Stderr = &out, &out

	var mu sync.Mutex
	var seen []string
	var startErr error
	err := Watch(func() { startErr = shell.Start() }, func(call *Call) {
		mu.Lock()
		defer mu.Unlock()
		if missing, ok := errors.AsType[Missing](call.Err); ok {
			call.Refuse(syscall.Errno(missing))
			return
		}
		seen = append(seen, string(call.Dir)+" "+string(call.Program)+" "+call.Args.String())
		if len(call.Lineage()) < 2 || !call.Waiting() || call.Err != nil {
			t.Errorf("%s has the lineage %v, and %v", call.Program, call.Lineage(), call.Err)
		}
		if call.Program == "/bin/false" {
			call.Print([]byte("not this one\n"))
			call.Refuse(syscall.EPERM)
		} else {
			call.Allow()
		}
	}, nil)
	if err := errors.Join(err, startErr, shell.Wait()); err != nil {
		t.Fatal(err)
	}
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"/usr /usr/bin/true lib/../bin/true " + long + " ''", "/usr /bin/false /bin/false"}; !slices.Equal(seen, want) {
		t.Errorf("saw %.80q", seen)
	}
	if got := out.String(); !strings.Contains(got, "not this one\n") || !strings.HasSuffix(got, "\n126\n") {
		t.Errorf("the shell printed %q", got)
	}
}
