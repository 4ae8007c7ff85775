package harness

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// RunEachAgent runs the scripts in dir once for each of the four agents, with
// its name in $AGENT and the variable that it reads its key from in $AGENT_KEY.
func (r *Rig) RunEachAgent(t *testing.T, dir string) {
	t.Helper()
	for agent, key := range map[string]string{
		"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY", "opencode": "ANTHROPIC_API_KEY",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			params := testscript.Params{Dir: dir, Cmds: commands(), Setup: func(env *testscript.Env) error {
				env.Setenv("AGENT", agent)
				env.Setenv("AGENT_KEY", key)
				return r.setUp(env)
			}}
			params.Deadline, _ = t.Deadline()
			testscript.RunT(terse{t}, params)
		})
	}
}
