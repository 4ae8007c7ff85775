package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/store"
)

// A Lock is one thing that a backend can enforce, by its name in the journal.
type Lock string

// The locks.
const (
	NoNetwork       Lock = "no-network"
	ReadOnlyRoot    Lock = "read-only-root"
	ReadOnlyMounts  Lock = "read-only-mounts"
	NoCapabilities  Lock = "no-capabilities"
	NoNewPrivileges Lock = "no-new-privileges"
	NotRoot         Lock = "not-root"
	SyscallFilter   Lock = "syscall-filter"
	OwnKernel       Lock = "own-kernel"
	ExecGate        Lock = "exec-gate"
	CPULimit        Lock = "cpu-limit"
	MemoryLimit     Lock = "memory-limit"
	ProcessLimit    Lock = "process-limit"
	DiskRateLimit   Lock = "disk-rate-limit"
	Seccomp         Lock = "seccomp"
	AppArmor        Lock = "apparmor"
	SELinux         Lock = "selinux"
)

// Locks returns them all.
func Locks() []Lock {
	return []Lock{
		NoNetwork, ReadOnlyRoot, ReadOnlyMounts, NoCapabilities, NoNewPrivileges, NotRoot, SyscallFilter, OwnKernel,
		ExecGate, CPULimit, MemoryLimit, ProcessLimit, DiskRateLimit, Seccomp, AppArmor, SELinux,
	}
}

// A Statement says what a backend enforces on this machine: every lock that it does not lack.
type Statement struct {
	// Maker names the backend in a sentence.
	Maker string
	// Runtime is the engine's name for it. Empty means the engine's default.
	Runtime string
	// Lacks has the reason for each lock that is missing.
	Lacks map[Lock]string
	// Caveats has a sentence for each lock that holds only in part.
	Caveats map[Lock]string
	// Machine is zero if sandboxes run on this one.
	Machine Machine
	// User is zero if they run as [TaskUser].
	User User
	// Notices are for the operator of every task.
	Notices []string
}

// A Machine is what default limits are in proportion to.
type Machine struct {
	CPUs   int
	Memory int64
}

// Needs are what a sandbox is asked to have.
type Needs struct {
	// Backend is empty if none was named.
	Backend string
	Policy  *policy.Policy
	// Limits are the policy's, with defaults for those that it leaves open.
	Limits store.Limits
	// Image is set if the sandbox is to have one.
	Image bool
	// Dir is on the disk that holds the stage.
	Dir string
}

// A Confinement is what is in force in one sandbox.
type Confinement struct {
	Backend, Runtime string
	Machine          Machine
	User             User
	// Limits has zero for one that the backend lacks.
	Limits   store.Limits
	Disk     Throttle
	Profiles policy.Profiles
	// Locks and Unenforced are for the journal, and Notices for the operator.
	Locks, Unenforced, Notices []string
}

// A demand is the case for one lock.
type demand struct {
	lock Lock
	// what names it in a sentence.
	what string
	// A lock that is needed refuses a task when it is missing. One that is only usual gives a notice.
	needed, usual bool
	// records take the place of its name in the journal.
	records []string
}

// Confine works out what is in force. It refuses a policy that needs more than
// the backend enforces.
func (s Statement) Confine(needs Needs) (Confinement, error) {
	set := needs.Policy.Limits()
	c := Confinement{Backend: needs.Backend, Runtime: s.Runtime, Limits: needs.Limits, Profiles: needs.Policy.Profiles()}
	c.Machine, c.User, c.Notices = s.Machine, s.User, s.Notices
	if s.Machine.CPUs > 0 {
		c.Limits.CPUs = min(c.Limits.CPUs, float64(s.Machine.CPUs))
	}
	lacks := s.Lacks
	if set.DiskRead > 0 || set.DiskWrite > 0 {
		device, _ := diskOf(needs.Dir)
		lacks, c.Disk = s.LacksIn(needs.Dir), Throttle{device, set.DiskRead, set.DiskWrite}
	}
	var reasons []string
	missing := map[string][]string{}
	for _, d := range s.demands(needs.Policy, c) {
		reason, lacking := lacks[d.lock]
		switch {
		case lacking && d.needed:
			return c, runner.NotStarted.Errorf("the policy asks for %s, which %s does not enforce: %s", d.what, s.Maker, reason).
				WithHint("choose another --backend, or take that out of the policy; `agentgate doctor` shows what each backend enforces")
		case lacking && d.usual:
			if missing[reason] == nil {
				reasons = append(reasons, reason)
			}
			missing[reason], c.Unenforced = append(missing[reason], d.what), append(c.Unenforced, string(d.lock))
			c.drop(d.lock)
		case !lacking:
			if d.records == nil {
				d.records = []string{string(d.lock)}
			}
			c.Locks = append(c.Locks, d.records...)
			if caveat := s.Caveats[d.lock]; caveat != "" && d.needed && (caveat != SyncedWritesOnly || c.Disk.Write > 0) {
				c.Notices = append(c.Notices, caveat)
			}
		}
	}
	for _, reason := range reasons {
		c.Notices = append(c.Notices, fmt.Sprintf("%s does not enforce %s: %s", s.Maker, strings.Join(missing[reason], " or "), reason))
	}
	return c, nil
}

// LacksIn adds to Lacks what a stage in dir cannot have.
func (s Statement) LacksIn(dir string) map[Lock]string {
	lacks := map[Lock]string{}
	if _, found := diskOf(dir); !found {
		lacks[DiskRateLimit] = dir + " is not on one block device"
	}
	maps.Copy(lacks, s.Lacks)
	return lacks
}

// Has reports whether a lock that takes no value is in force.
func (c Confinement) Has(lock Lock) bool { return slices.Contains(c.Locks, string(lock)) }

func (s Statement) demands(rules *policy.Policy, c Confinement) []demand {
	set := rules.Limits()
	_, sharesKernel := s.Lacks[OwnKernel]
	execs := "the recording of execs"
	if rules.GatesExec() {
		execs = "exec rules"
	}
	var all []demand
	for _, lock := range []Lock{NoNetwork, ReadOnlyRoot, ReadOnlyMounts, NoCapabilities, NoNewPrivileges, NotRoot} {
		all = append(all, demand{lock: lock, what: string(lock), needed: true})
	}
	all = append(all,
		demand{lock: SyscallFilter, what: "a filter on system calls", usual: sharesKernel},
		demand{lock: OwnKernel},
		demand{lock: ExecGate, what: execs, needed: rules.GatesExec(), usual: true},
		demand{lock: CPULimit, what: "limits.cpus", needed: set.CPUs > 0, usual: true},
		demand{lock: MemoryLimit, what: "limits.memory", needed: set.Memory > 0, usual: true},
		demand{lock: ProcessLimit, what: "limits.processes", needed: set.Processes > 0, usual: true},
	)
	ask := func(lock Lock, what, record string) {
		all = append(all, demand{lock: lock, what: what, needed: true, records: []string{record}})
	}
	if c.Profiles.Seccomp != "" {
		ask(Seccomp, "seccomp", "seccomp="+store.Sum([]byte(c.Profiles.Seccomp)).String())
	}
	if c.Profiles.AppArmor != "" {
		ask(AppArmor, "apparmor", "apparmor="+c.Profiles.AppArmor)
	}
	for _, label := range c.Profiles.SELinux {
		ask(SELinux, "selinux", "selinux="+label)
	}
	var rates []string
	if c.Disk.Read > 0 {
		rates = append(rates, fmt.Sprintf("disk-read=%d", c.Disk.Read))
	}
	if c.Disk.Write > 0 {
		rates = append(rates, fmt.Sprintf("disk-write=%d", c.Disk.Write))
	}
	if rates != nil {
		all = append(all, demand{lock: DiskRateLimit, what: "a limit on disk I/O", needed: true, records: rates})
	}
	return all
}

func (c *Confinement) drop(lock Lock) {
	switch lock {
	case CPULimit:
		c.Limits.CPUs = 0
	case MemoryLimit:
		c.Limits.Memory = 0
	case ProcessLimit:
		c.Limits.Processes = 0
	}
}
