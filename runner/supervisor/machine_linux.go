package supervisor

import "golang.org/x/sys/unix"

func machineMemory() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // fails only for a bad pointer
	return int64(machine.Totalram) * int64(machine.Unit)
}
