package supervisor

import (
	"cmp"
	"context"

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

// A farEngine may keep stages on a disk of its own.
type farEngine interface {
	Room(ctx context.Context, progress func(string)) (bytes int64, away bool, err error)
}

// fitDisk puts a new task's default limit in proportion to the disk that its stage is on.
func (p *plan) fitDisk(ctx context.Context, progress func(string)) error {
	const mebibyte = 1 << 20
	engine, may := p.engine.(farEngine)
	if !may || p.policy.Limits().Disk > 0 {
		return nil
	}
	room, away, err := engine.Room(ctx, progress)
	if away {
		p.setup.Limits.Disk = max(room/2/mebibyte, 1) * mebibyte
	}
	return err
}
