package supervisor

import (
	"os"
	"path/filepath"
	"slices"

	"agentgate/store"
)

// A mark lies in a task's stage, and says what became of its last changes.
type mark string

const (
	// unread is a live task's, or one whose changes are to be offered as soon
	// as the engine and the disk allow.
	unread mark = ""
	// offered means that the stage holds nothing that was not proposed.
	offered mark = "offered"
	// leftOver means that it holds ignored or forbidden files, or work on another branch, too.
	leftOver mark = "left over"
	// stuck means that its changes could not be proposed, as past a limit. They
	// are nowhere else, so only the operator removes them.
	stuck mark = "stuck"
)

func markAfter(result offerResult, err error) mark {
	switch {
	case mendable(err):
		return unread
	case err != nil:
		return stuck
	case slices.ContainsFunc(result.omitted, func(o store.Omission) bool { return o.Why != store.OmittedGit && o.Why != store.OmittedSpecial }):
		return leftOver
	default:
		return offered
	}
}

// markEnded follows an offer, if its task had ended by then.
func (s *supervisor) markEnded(h *history, result offerResult, err error) {
	if !h.State.Live() {
		report(s.mark(h.ID, markAfter(result, err)))
		s.tidySoon(h.ID)
	}
}

func (s *supervisor) markFile(id store.TaskID) string {
	return filepath.Join(s.layers(id.String(), nil).Dir, "mark")
}

func (s *supervisor) mark(id store.TaskID, m mark) error {
	return os.WriteFile(s.markFile(id), []byte(m), 0o600)
}

func (s *supervisor) markOf(id store.TaskID) mark {
	data, _ := os.ReadFile(s.markFile(id))
	return mark(data)
}
