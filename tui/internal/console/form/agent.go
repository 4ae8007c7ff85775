package form

import (
	"slices"
	"strings"

	"agentgate/boundary/policy"
	"agentgate/boundary/shell"
	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
)

// agentWords reads a command that starts with an agent's name. A shell in front
// of that would hide it from its profile, and a prompt need not be quoted here.
func agentWords(command string, env []string) (words store.Words, ok bool) {
	getenv := screen.Getenv(env)
	name, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	if !slices.Contains(policy.Agents(runner.Home(getenv("AGENTGATE_HOME")).SettingsDir(getenv)), name) {
		return nil, false
	} else if words = wordsOf(command); words[0] == name {
		return words, true
	}
	rest = strings.TrimSpace(rest)
	parts := shell.Script(command)
	if strings.ContainsAny(rest[:1], `-'"`) && len(parts) == 1 && parts[0].Kind == shell.Program {
		return parts[0].Args(), true
	}
	return store.Words{name, rest}, true
}
