package store

import (
	"maps"
	"slices"
)

// Types returns every type of record, in the order of the alphabet.
func Types() []Type { return slices.Sorted(maps.Keys(eventTypes())) }

// Kinds returns every kind of request.
func Kinds() []Kind {
	return []Kind{KindChange, KindCommand, KindExec, KindNetwork, KindTool, KindCredential, KindTask, KindMessage}
}
