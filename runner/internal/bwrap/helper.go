//go:build linux

package bwrap

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// HelperRole is the argument that makes this program hold a task paused. The guest's process follows it.
const HelperRole = "__hold"

// Helper plays that role, and returns its exit code.
func Helper(args []string) int {
	if len(args) != 1 || !isGuest(number(args[0])) {
		fmt.Fprintln(os.Stderr, "its guest has ended")
		return 1
	}
	runtime.LockOSThread() // tracees belong to a thread
	if err := hold(number(args[0])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// self starts this very program, whatever has since been installed in its place.
func self(args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"agentgate"}, args...), Env: []string{}, Dir: "/"}
}
