//go:build linux

package bwrap

import (
	"strings"
	"testing"
)

func TestRemedy(t *testing.T) {
	for _, c := range []struct{ said, setting, want string }{
		{"Creating new namespace failed: nesting depth exceeded (ENOSPC)", "user/max_user_namespaces=0", "max_user_namespaces"},
		{"fork/exec /proc/self/exe: operation not permitted", "kernel/unprivileged_userns_clone=0", "unprivileged_userns_clone"},
		{"loopback: Failed RTM_NEWADDR: Operation not permitted", "kernel/apparmor_restrict_unprivileged_userns=1", "AppArmor"},
		{"setting up uid map: Permission denied", "kernel/apparmor_restrict_unprivileged_userns=1", "AppArmor"},
		{"Can't mount proc on /newroot/proc: Operation not permitted", "", "containers"},
		{"cannot mount the stage as an overlay: invalid argument", "kernel/apparmor_restrict_unprivileged_userns=1", "/the/stage"},
		{"Can't find source path /sdk", "", "doctor"},
	} {
		name, value, _ := strings.Cut(c.setting, "=")
		setting := func(asked string) string { return map[string]string{name: value}[asked] }
		if got := remedy(c.said, "/the/stage", setting); !strings.Contains(got, c.want) {
			t.Errorf("%s: the hint is %q", c.said, got)
		}
	}
}
