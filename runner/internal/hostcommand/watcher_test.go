package hostcommand

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

func TestAWatcherEndsItsGroupWhenItsOrdersEnd(t *testing.T) {
	watcher, orders, err := startWatcher()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("sleep", "60")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(orders, command.Process.Pid)
	orders.Close()
	if err := watcher.Wait(); err != nil {
		t.Errorf("the watcher: %v", err)
	}
	if err := command.Wait(); command.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("the command ended with %v, want SIGTERM", err)
	}
}
