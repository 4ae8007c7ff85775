package tasks

import (
	"fmt"

	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/words"
)

// tokens adds a line for a task that has used a model, or has a budget.
func (m *Model) tokens(facts *screen.Facts, s store.Spending) {
	text := words.Spending(s)
	if text == "" {
		return
	}
	if share := float64(s.Total) / float64(s.Budget); s.Budget > 0 && share >= nearLimit {
		text += fmt.Sprintf(" ! %.0f%%", 100*share)
	}
	facts.Add("Tokens", screen.Dotted(text, words.SpentOn(s)))
}
