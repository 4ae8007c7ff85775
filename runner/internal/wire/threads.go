package wire

// ThreadsVariable in a guest's own environment has it limit the sandbox's
// threads to that number. It serves where no cgroup does.
const ThreadsVariable = "AGENTGATE_THREADS"
