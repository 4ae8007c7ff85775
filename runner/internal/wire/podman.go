package wire

// PodmanVariable, in a guest's own environment, has it make up for what Podman
// lacks. It filters the calls that make namespaces, and exits with
// [GuestOutOfMemory] if the kernel has killed a process for its memory.
const PodmanVariable = "AGENTGATE_PODMAN"

// GuestOutOfMemory is no code that a signal or a crash gives.
const GuestOutOfMemory = 99
