package hostcommand

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTied runs cmd in a session of its own. It gets SIGTERM if this process dies.
func runTied(cmd *exec.Cmd) error {
	// The parent whose death the kernel signals is this thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	return cmd.Run()
}
