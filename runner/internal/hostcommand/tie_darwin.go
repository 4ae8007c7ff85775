package hostcommand

import (
	"fmt"
	"os/exec"
	"syscall"
)

// runTied runs cmd in a session of its own. It gets SIGTERM if this process dies.
func runTied(cmd *exec.Cmd) error {
	watcher, orders, err := startWatcher()
	if err != nil {
		return err
	}
	defer func() {
		_ = watcher.Process.Kill() // it only waits for its input
		_ = watcher.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	fmt.Fprintln(orders, cmd.Process.Pid)
	return cmd.Wait()
}
