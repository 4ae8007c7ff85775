package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// A cappedRig runs agentgate, and so its supervisor, under the kernel's limits on
// memory and CPU time. A process that passes either dies, which fails the test.
type cappedRig struct {
	*rig
	mebibytes int
}

func newCappedRig(t *testing.T, mebibytes, seconds int) cappedRig {
	r := cappedRig{newRig(t), mebibytes}
	wrapper := filepath.Join(r.work, "capped")
	r.check(os.WriteFile(wrapper, fmt.Appendf(nil, "#!/bin/sh -e\nulimit -d %d\nulimit -t %d\nexec '%s' \"$@\"\n", mebibytes<<10, seconds, r.binary), 0o755))
	r.binary = wrapper
	return r
}

// put writes a file, by its path from the project.
func (r cappedRig) put(name, text string) {
	name = filepath.Join(r.project, name)
	r.check(errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)))
}

// supervisor starts one if need be, and checks that the cap binds it.
func (r cappedRig) supervisor() (pid int) {
	r.run("ls")
	pid = ask[struct{ PID int }](r.rig, "daemon", "status").PID
	if limit := r.fromProc(pid, "limits", `Max data size +(\d+)`); limit != r.mebibytes<<20 {
		r.Fatalf("the supervisor may have %d bytes", limit)
	}
	return pid
}

// peak returns the most MiB that a process has had resident.
func (r cappedRig) peak(pid int) int { return r.fromProc(pid, "status", `VmHWM:\s+(\d+)`) >> 10 }

func (r cappedRig) fromProc(pid int, file, pattern string) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	found := regexp.MustCompile(pattern).FindSubmatch(text)
	if found == nil {
		r.Fatalf("the supervisor has died, or its %s lacks %s", file, pattern)
	}
	n, err := strconv.Atoi(string(found[1]))
	r.check(err)
	return n
}
