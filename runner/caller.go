package runner

import (
	"os"

	"agentgate/runner/internal/wire"
)

// fromHere adds this process's environment and umask to a request, because the
// supervisor's own are those of whichever client started it.
func fromHere[Request any](request Request) wire.From[Request] {
	return wire.From[Request]{Request: request, Env: os.Environ(), Umask: umask()}
}
