package supervisor

import "golang.org/x/sys/unix"

func machineMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // every Mac has it
	return int64(size)
}
