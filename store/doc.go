// Package store is agentgate's audit: the journal of what tasks asked for, what
// was decided and what came of it.
//
// A [Journal] is a list of [Record] values that only grows. Each holds one
// [Event]. [Journal.Append] returns once its records are durable, so a caller
// records first and acts second.
//
// A [Task] and a [Proposal] are never written. They are a fold over the records,
// and the fold refuses what cannot be, such as a second decision. The journal
// keeps the fold's result as an index, in the same transaction as the records;
// [State] runs the same fold in memory, for replay.
//
// A record is a header and an encrypted payload. Headers are chained by hash,
// across the journal and within each task, and every commit signs the last.
// Files and long output are content: bytes that are stored once, encrypted, and
// named by their [Digest]. [Journal.Verify] checks all of it, and needs no key.
// A file that is damaged gives a [*DamageError], and is left as it is.
//
// [Export] writes a task, or all, as one file that [OpenExport] reads anywhere.
// [Journal.Prune] leaves only the headers of old tasks. Both go by the fields of
// type [Digest] in an event to know which content it needs.
//
// To add a kind of event, declare its struct with an eventType method, list it
// in the table in record.go and, if it changes a task or a proposal, give it a
// case in fold.go. A field that is added to a [Request] must be left out of JSON
// when it is zero, or the digests of recorded proposals would change.
//
// docs/reference/journal-format.md gives the format.
package store
