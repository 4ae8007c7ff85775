package store

import (
	"encoding/binary"
	"encoding/json"
)

// The index is the fold's result. Its rows hold states and the numbers of
// records, and none of a payload's text, so they stay small however large a
// proposal is. A prune and an import fold it anew from some tasks' records, so a
// record's fold must not need another task's rows.
//
// A key is one of these letters, and then 8-byte numbers or a digest.
const (
	taskRows        = "t" // task: taskRow
	keptTasks       = "k" // task, while it is not removed
	liveTasks       = "l" // task, while it has not ended
	namedTasks      = "n" // digest of a name: the task that holds it
	proposalRows    = "p" // proposal: proposalRow
	pendingOnes     = "w" // proposal, while it is pending
	ofTask          = "o" // task and proposal
	grantedOnes     = "g" // proposal, while its grant is not revoked
	unfinished      = "u" // an approval's or undo's record, until its outcome
	pinRows         = "d" // digest of a server's name and a project's path: the last record of pins
	trustRows       = "y" // digest of a project's path: the last record of trust
	prunedTasks     = "x" // task: its prune record
	prunedProposals = "z" // proposal: its task's prune record
)

func key(table string, numbers ...uint64) string {
	k := []byte(table)
	for _, n := range numbers {
		k = binary.BigEndian.AppendUint64(k, n)
	}
	return string(k)
}

func digestKey(table string, d Digest) string { return table + digestMark + string(d[:]) }

// lastNumber returns the number that ends a key, or 0 if it is too short.
func lastNumber(k []byte) uint64 {
	if len(k) < 8 {
		return 0
	}
	return binary.BigEndian.Uint64(k[len(k)-8:])
}

type taskRow struct {
	// Created, Resumed, Ended, Tightened and Alerts are records.
	Created   uint64       `json:"created"`
	Resumed   uint64       `json:"resumed,omitempty"`
	Ended     uint64       `json:"ended,omitempty"`
	Tightened uint64       `json:"tightened,omitempty"`
	Alerts    []uint64     `json:"alerts,omitempty"`
	Name      Digest       `json:"name,omitzero"`
	Paused    bool         `json:"paused,omitempty"`
	Removed   bool         `json:"removed,omitempty"`
	Pending   []ProposalID `json:"pending,omitempty"`
	WaitsFor  []ProposalID `json:"waits_for,omitempty"`
}

func (t taskRow) live() bool { return t.Ended == 0 }

type proposalRow struct {
	Task   TaskID        `json:"task"`
	Kind   Kind          `json:"kind"`
	State  ProposalState `json:"state"`
	Digest Digest        `json:"digest"`
	// Awaited outlasts an approval, in case that fails and the wait goes on.
	Awaited bool `json:"awaited,omitempty"`
	// Proposed, Decision and Outcome are records. Acting is the approval or undo
	// that has no outcome yet.
	Proposed uint64     `json:"proposed"`
	Decision uint64     `json:"decision,omitempty"`
	Acting   uint64     `json:"acting,omitempty"`
	Outcome  uint64     `json:"outcome,omitempty"`
	Checks   []checkRow `json:"checks,omitempty"`
}

type checkRow struct {
	Name   Digest `json:"name"`
	Result uint64 `json:"result"`
}

// rows finds an index's stored row by its key, or returns nil.
type rows func(key string) []byte

// read decodes a row into the value that into points to.
func (find rows) read(key string, into any) (found bool, err error) {
	stored := find(key)
	if stored == nil {
		return false, nil
	}
	_, body, ok := openRow(stored)
	if !ok || json.Unmarshal(body, into) != nil {
		return false, &DamageError{Cause: "a row of the index is malformed"}
	}
	return true, nil
}

// newRow frames a row with the record that wrote it.
func newRow(seq uint64, body []byte) []byte {
	return append(binary.BigEndian.AppendUint64(nil, seq), body...)
}

func openRow(row []byte) (seq uint64, body []byte, ok bool) {
	if len(row) < 8 {
		return 0, nil, false
	}
	return binary.BigEndian.Uint64(row), row[8:], true
}

// A draft holds changes to an index apart from it, so that a refusal leaves no
// trace.
type draft struct {
	base    rows
	changes map[string][]byte // nil for a deletion
	seq     uint64            // of the record that is being folded
}

func newDraft(base rows) *draft { return &draft{base: base, changes: map[string][]byte{}} }

func (d *draft) find(key string) []byte {
	if row, ok := d.changes[key]; ok {
		return row
	}
	return d.base(key)
}

func (d *draft) read(key string, into any) (bool, error) { return rows(d.find).read(key, into) }

func (d *draft) put(key string, row any) {
	body, err := json.Marshal(row)
	if err != nil {
		panic(err) // every field of a row has an encoding
	}
	d.changes[key] = newRow(d.seq, body)
}

// mark keeps a key that has no row of its own.
func (d *draft) mark(key string) { d.changes[key] = newRow(d.seq, nil) }

func (d *draft) drop(key string) { d.changes[key] = nil }
