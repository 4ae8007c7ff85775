//go:build linux

package bwrap

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"agentgate/runner"
)

// explain turns a failure to start into an error for the operator. said is what
// bubblewrap or the launcher printed, which is nearer the cause than err.
func explain(err error, said, stage string) error {
	said = cmp.Or(strings.TrimPrefix(said, "bwrap: "), err.Error())
	return runner.NotStarted.Errorf("bubblewrap could not start the sandbox: %s", said).WithHint("%s", remedy(said, stage, setting))
}

func remedy(said, stage string, setting func(name string) string) string {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(said), word) })
	}
	refused := mentions("namespace", "uid map", "rtm_newaddr", "fork/exec")
	switch {
	case mentions("overlay"):
		return "it needs Linux 5.11 or later, and " + stage + " on a file system that an overlay can write to, such as ext4, XFS or btrfs; AGENTGATE_HOME moves that"
	case refused && setting("user/max_user_namespaces") == "0":
		return "user namespaces are turned off; root turns them on with `sysctl user.max_user_namespaces=15000`"
	case refused && setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are turned off; root turns them on with `sysctl kernel.unprivileged_userns_clone=1`"
	case refused && setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces; root can load a profile that allows bwrap (and agentgate, before bubblewrap 0.11) to make them"
	case refused || mentions("mount proc"):
		return "it has to make a user namespace and mount in it, which most containers forbid; run agentgate on the machine itself, or use a Docker engine"
	}
	return "`agentgate doctor --backend bwrap` checks the set-up"
}

// setting returns one of the kernel's, or "" if it has no such.
func setting(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}
