package supervisor

import (
	"cmp"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// shareOf returns a task's CPUs, memory and processes on a machine.
func shareOf(machine sandbox.Machine, set policy.Limits) store.Limits {
	const mebibyte = 1 << 20
	cpus := machine.CPUs
	return store.Limits{
		CPUs:      min(cmp.Or(set.CPUs, float64(cpus-cpus/4)), float64(cpus)),
		Memory:    cmp.Or(set.Memory, machine.Memory/2/mebibyte*mebibyte),
		Processes: cmp.Or(set.Processes, int64(max(2048, 512*cpus))),
	}
}

// fitEngine puts a new task's limits in proportion to the engine's machine, if that is another.
func (p *plan) fitEngine() {
	inForce := &p.box.Confinement
	if inForce.Machine.CPUs == 0 {
		return
	}
	share := shareOf(inForce.Machine, p.policy.Limits())
	p.setup.Limits.CPUs, p.setup.Limits.Memory, p.setup.Limits.Processes = share.CPUs, share.Memory, share.Processes
	// One that is zero is not enforced.
	if inForce.Limits.CPUs > 0 {
		inForce.Limits.CPUs = share.CPUs
	}
	if inForce.Limits.Memory > 0 {
		inForce.Limits.Memory = share.Memory
	}
	if inForce.Limits.Processes > 0 {
		inForce.Limits.Processes = share.Processes
	}
}
