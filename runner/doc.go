// Package runner is agentgate's isolation: it runs tasks in sandboxes, and lets
// nothing out of one without a decision.
//
// One program plays three roles. A [Client] is the command line or the console.
// The supervisor, which a client starts on demand, owns the sandboxes and alone
// writes the journal. The guest is the first process of each sandbox.
//
// Whatever a task wants takes one path:
//
//	request → policy → allow → journal → act → journal the outcome
//	                 → ask   → proposal → operator → journal → act, or say why not
//	                 → deny  → journal → say why not
//
// This package holds the client and what it exchanges with the supervisor. Start
// with [FindHome] and [NewClient]; [Client.Run] starts a task, [Client.Watch]
// follows them all, and [Client.Approve] and [Client.Deny] decide. An [*Error]
// has a [Code] and a hint. Packages supervisor and guest play the other roles,
// and package diff compares and merges text.
package runner
