package wire

// PodmanVariable in a guest's own environment has it exit with
// [GuestOutOfMemory] if the kernel has killed a process for its memory, which
// Podman does not tell.
const PodmanVariable = "AGENTGATE_PODMAN"

// FilterVariable in a guest's own environment has it filter the sandbox's system calls.
const FilterVariable = "AGENTGATE_FILTER"

// GuestOutOfMemory is no code that a signal or a crash gives.
const GuestOutOfMemory = 99
