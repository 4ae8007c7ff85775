package guest

import "agentgate/runner/internal/depot"

// KeeperRole is the argument that makes this program the keeper of an engine's stages.
const KeeperRole = depot.Role

// Keep serves the supervisor from a container that holds no task, and returns an
// exit code. Program names this build among those that the engine has.
func Keep(program string) int { return depot.Main(program) }
