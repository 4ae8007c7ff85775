package main

import "time"

// measureSupervisor weighs a supervisor that has run some tasks, and then what
// each live task adds to it.
func measureSupervisor(r *rig) ([]figure, error) {
	if err := r.project("project", 100); err != nil {
		return nil, err
	}
	_, err := interleave(r.rounds(10), func() (time.Duration, error) { return r.timeTask("project", "touch", "new") })
	if err != nil {
		return nil, err
	}
	supervisor, atRest, err := r.atRest()
	if err != nil {
		return nil, err
	}
	shares, err := r.load(supervisor)
	if err != nil {
		return nil, err
	}
	further := r.rounds(20)
	for range further {
		if err := r.do("project", r.program, "run", "-d", "--", "sleep", "600"); err != nil {
			return nil, err
		}
	}
	time.Sleep(2 * time.Second) // each task's usage is read once a second
	loaded, err := supervisor.resident()
	return []figure{
		memory("Supervisor at rest: memory", atRest, 40*mebibyte),
		idle("Supervisor at rest: CPU", shares[0]),
		memory("Each further running task, in the supervisor", max(loaded-atRest, 0)/int64(further), 5*mebibyte),
	}, err
}

// atRest ends the tasks, and weighs the supervisor a few seconds later.
func (r *rig) atRest() (supervisor process, resident int64, err error) {
	if err := r.settle(); err != nil {
		return 0, 0, err
	}
	time.Sleep(5 * time.Second)
	if supervisor, err = r.supervisor(); err != nil {
		return 0, 0, err
	}
	resident, err = supervisor.resident()
	return supervisor, resident, err
}
