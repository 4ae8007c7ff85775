package bwrap

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// HelperRole is the argument that makes this program one of the helpers.
const HelperRole = "__bwrap"

// Helper plays a helper, and returns its exit code.
func Helper(args []string) int {
	// Tracees, capabilities and version 1 cgroups each belong to a thread.
	runtime.LockOSThread()
	err := errors.New(HelperRole + " is for the supervisor to start")
	switch {
	case len(args) == 1 && args[0] == "launch":
		err = launch()
	case len(args) == 2 && args[0] == "hold":
		if guest, notNumber := strconv.Atoi(args[1]); notNumber == nil && isGuest(guest) {
			err = hold(guest)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// helper starts this very program, whatever has since been installed in its place.
func helper(args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"agentgate", HelperRole}, args...), Env: []string{}, Dir: "/"}
}
