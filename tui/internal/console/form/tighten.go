package form

import (
	"context"
	"strings"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/words"
)

// Tighten returns the form that narrows a live task by a role or a phase.
func Tighten(s screen.Shared, task store.Task) *Model {
	m := &Model{
		s: s, title: "Tighten " + task.Label(), verb: "tighten", doing: "tightening " + task.Label(),
		about: "This narrows what the task may run and propose from now on, and cannot be taken back. What its sandbox already shows it stays.",
	}
	role, phase := m.text("Role", "such as reader"), m.text("Phase", "such as production")
	m.submit = func() (action, error) {
		t := runner.Tightening{Task: task.ID, Role: strings.TrimSpace(role.Value()), Phase: strings.TrimSpace(phase.Value())}
		if t.Role == "" && t.Phase == "" {
			return nil, runner.Invalid.Errorf("there is nothing to tighten by").WithHint("type a role, a phase or both")
		}
		return func() (store.TaskID, string, error) {
			now, err := s.Client.Tighten(context.WithoutCancel(s.Ctx), t)
			return task.ID, task.Label() + " tightened to " + words.Narrowing(now.Policy), err
		}, nil
	}
	return m
}
