package runner

import (
	"path/filepath"

	"agentgate/boundary/credential"
)

// Login returns the place of the home's login for an agent, which need not exist.
func (h Home) Login(agent string) credential.Login {
	return credential.Login{Dir: filepath.Join(string(h), "logins"), Agent: agent}
}
