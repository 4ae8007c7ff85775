package supervisor

import (
	"context"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
)

// serveHook hears what an agent says of itself. A hook may never come, or lie,
// so nothing here lets anything through. The agent reads what is written to
// conn.Writer(wire.Stdout).
func (s *supervisor) serveHook(t *live) handler {
	return converse(func(_ context.Context, h wire.Hook, conn *wire.Conn) (err error) {
		switch h.Event {
		case wire.HookTool:
			defer s.noteStep(t, h)() // the agent need not wait for the disk
		case wire.HookPrompt:
			s.turnBegan(t, string(h.Prompt))
		case wire.HookResult:
			s.toldMidTurn(t, string(h.Prompt))
		case wire.HookTurn:
			s.turnEnded(t)
			t.steps.forget()
		default:
			err = runner.Invalid.Errorf("a hook has no event %q", shorten(string(h.Event), 100)).WithHint("see the hooks in the agent's profile")
		}
		if err != nil {
			return err
		}
		return conn.Send(wire.Exit{})
	})
}
