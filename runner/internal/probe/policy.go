package probe

import (
	"fmt"
	"strings"

	"agentgate/runner/internal/sandbox"
)

// The limits that the probe runs into.
const (
	cpus      = 0.5
	memory    = 256 << 20
	processes = 48
	writeRate = 1 << 20
)

// SeccompProfile refuses one harmless call.
const SeccompProfile = `{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["getpriority"], "action": "SCMP_ACT_ERRNO"}]}`

// A limit is a lock that a policy has to ask for.
type limit struct {
	lock sandbox.Lock
	// setting is its key and value under a policy's limits.
	setting string
}

// limits are in the order to try them: memory's ends the probe.
func limits() []limit {
	return []limit{
		{sandbox.Seccomp, ""},
		{sandbox.DiskRateLimit, fmt.Sprintf("disk_write: %dKiB/s", writeRate>>10)},
		{sandbox.CPULimit, fmt.Sprint("cpus: ", cpus)},
		{sandbox.ProcessLimit, fmt.Sprint("processes: ", processes)},
		{sandbox.MemoryLimit, fmt.Sprintf("memory: %dMiB", memory>>20)},
	}
}

// Policy returns a policy that asks for each limit that a backend has, and the
// arguments that try them. It needs [SeccompProfile] beside it, as profile.
func Policy(lacks map[sandbox.Lock]string, profile string) (text string, args []string) {
	var settings []string
	for _, l := range limits() {
		if _, lacking := lacks[l.lock]; lacking {
			continue
		}
		if args = append(args, string(l.lock)); l.lock == sandbox.Seccomp {
			text = "sandbox: {seccomp: " + profile + "}\n"
		} else {
			settings = append(settings, l.setting)
		}
	}
	return text + "extends: none\nlimits: {" + strings.Join(settings, ", ") + "}\n", args
}
