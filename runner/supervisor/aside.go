package supervisor

import (
	"slices"
	"strings"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// recordAside journals a check's, an action's or a tool server's sandbox before
// it starts. The variables in given may hold real secrets, so only their names go in.
func (s *supervisor) recordAside(p *plan, start wire.Start, given []string) error {
	purpose, _, _ := strings.Cut(p.box.Name, "-")
	aside := store.Aside{For: purpose, Started: p.record(start), Dir: p.setup.Dir, Limits: p.setup.Limits, Network: texts(p.policy.Reach())}
	aside.Env = slices.Clone(aside.Env)
	for i, variable := range aside.Env {
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(given, func(secret string) bool { return strings.HasPrefix(secret, name+"=") }) {
			aside.Env[i] = name + "=[withheld]"
		}
	}
	return s.journal.Append(p.task, store.BySupervisor, aside)
}
