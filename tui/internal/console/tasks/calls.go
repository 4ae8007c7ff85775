package tasks

import (
	"fmt"
	"slices"

	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/words"
)

// calls shows the tool that a live agent called last and, once the pane has the keys, those before it.
func (m *Model) calls(facts *screen.Facts, task store.Task, brief func(string) string) {
	usage := m.s.Board.Usage(task.ID)
	if len(usage) == 0 || !task.State.Live() {
		return
	}
	now := usage[len(usage)-1]
	for i, call := range slices.Backward(now.Recent) {
		facts.Add(fmt.Sprint("Call ", now.Calls-len(now.Recent)+i+1), brief(words.Acted(call)))
		if m.focus != aboutPane {
			break
		}
	}
}
