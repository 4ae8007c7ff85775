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
	// as the engine allows.
	unread mark = ""
	// offered means that the stage holds nothing that was not proposed.
	offered mark = "offered"
	// leftOver means that it holds more, such as ignored files or a change past a limit.
	leftOver mark = "left over"
)

func markAfter(result offerResult, err error) mark {
	switch {
	case engineDown(err):
		return unread
	case err != nil || slices.ContainsFunc(result.omitted, func(o store.Omission) bool { return o.Why == store.OmittedIgnored }):
		return leftOver
	default:
		return offered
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
