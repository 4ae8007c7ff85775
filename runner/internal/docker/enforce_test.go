package docker

import (
	"testing"

	"github.com/docker/docker/api/types/system"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/sandbox"
)

func TestOnlyDockersOwnProfileIsTrusted(t *testing.T) {
	filtered := sandbox.Confinement{Locks: []string{string(sandbox.SyscallFilter)}}
	profiled := sandbox.Confinement{Locks: filtered.Locks, Profiles: policy.Profiles{Seccomp: "{}"}}
	for _, c := range []struct {
		profile      string
		inForce      sandbox.Confinement
		podman, want bool
	}{
		{profile: "default", inForce: filtered},
		{profile: "builtin", inForce: filtered},
		{profile: "unconfined", inForce: filtered, want: true},
		{profile: "/etc/docker/lax.json", inForce: filtered, want: true},
		{profile: "unconfined", inForce: profiled},
		{profile: "unconfined"}, // as under gVisor
		{profile: "default", inForce: profiled, podman: true, want: true},
	} {
		info := &system.Info{SecurityOptions: []string{"name=apparmor", "name=seccomp,profile=" + c.profile}}
		if got := needsOurFilter(info, c.podman, c.inForce); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestADroppedThrottleIsRefused(t *testing.T) {
	warnings := []string{"Memory limited without swap.", "Block I/O BPS write limit discarded."}
	if droppedThrottle("there", warnings[:1]) != nil || droppedThrottle("there", warnings) == nil {
		t.Error("only the second warning should refuse a sandbox")
	}
}
