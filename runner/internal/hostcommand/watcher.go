package hostcommand

import (
	"io"
	"os/exec"
	"syscall"
)

// startWatcher stands in for the signal at a parent's death, which macOS lacks.
// The watcher reads the number of a process group from orders, and ends that
// group when orders closes, as it does when this process dies.
func startWatcher() (watcher *exec.Cmd, orders io.WriteCloser, err error) {
	watcher = exec.Command("/bin/sh", "-c", `read group || exit; read end; kill -s TERM -- "-$group"`)
	watcher.Env, watcher.Dir, watcher.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	if orders, err = watcher.StdinPipe(); err == nil {
		err = watcher.Start()
	}
	return watcher, orders, err
}
