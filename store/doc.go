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
// A record is a header and a payload. Headers are chained by hash, across the
// journal and within each task, and each holds a salted digest of its payload.
// Files and long output are content: bytes that are stored once and named by
// their [Digest]. [Journal.Verify] checks all of it. A file that is damaged
// gives a [*DamageError], and is left as it is.
//
// To add a kind of event, declare its struct with an eventType method, list it
// in the table in record.go and, if it changes a task or a proposal, give it a
// case in fold.go. A field that is added to a [Request] must be left out of JSON
// when it is zero, or the digests of recorded proposals would change.
//
// docs/journal.md gives the format.
package store
