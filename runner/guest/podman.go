//go:build linux

package guest

import (
	"os"
	"regexp"

	"agentgate/runner/internal/callfilter"
	"agentgate/runner/internal/wire"
)

func underPodman() bool { return os.Getenv(wire.PodmanVariable) != "" }

// filterCalls adds to an engine's filter, if the supervisor does not trust that one.
func filterCalls() error {
	if os.Getenv(wire.FilterVariable) == "" {
		return nil
	}
	return callfilter.Install()
}

// killedForMemory reads the sandbox's own cgroup, of either version.
func killedForMemory() bool {
	for _, name := range []string{"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"} {
		if events, _ := os.ReadFile(name); regexp.MustCompile(`(?m)^oom_kill [1-9]`).Match(events) {
			return true
		}
	}
	return false
}
