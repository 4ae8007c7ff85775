package supervisor

import "agentgate/runner/internal/bwrap"

// HelperRole is the argument that makes this program one of the supervisor's helper processes.
const HelperRole = bwrap.HelperRole

// Helper plays that role with the arguments that follow it, and returns its exit code.
func Helper(args []string) int { return bwrap.Helper(args) }
