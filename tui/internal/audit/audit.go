// Package audit answers questions from a journal's records, and writes them in
// forms that other programs read.
//
// It only reads. Whatever it writes for a person or a renderer has a task's text
// escaped for that reader.
package audit

import (
	"iter"

	"agentgate/store"
)

// Records are a journal's, oldest first. An error comes last.
type Records = iter.Seq2[store.Record, error]
