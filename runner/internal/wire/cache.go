package wire

// Calls from a client about caches.
const (
	OpCaches       Op = "caches"
	OpRemoveCaches Op = "remove-caches"
)

// OpPack is a call to a guest. It takes the path of a folder in the project, and answers with it as data.
const OpPack Op = "pack"

// AgentDir is where a sandbox has an agent that was installed for its image.
const AgentDir = "/.agentgate/agent"
